package dev.weir.rules.engine;

import dev.weir.rules.call.Refusal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts one rule's decisions. The counts survive reloads for as long as the rule's name does. */
public final class RuleCounters {
  private final LongAdder allowedCount = new LongAdder();
  private final LongAdder refusedByOtherRuleCount = new LongAdder();
  private final LongAdder onFailureCount = new LongAdder();
  private final LongAdder totalDelayMicros = new LongAdder();
  private final LongAdder failureFallbackCount = new LongAdder();
  private final AtomicLongArray retryCounts = new AtomicLongArray(RetryResult.values().length);

  /** Copied on write. A rule has few causes, so a scan is faster than a map's lookup. */
  private volatile CauseCounter[] causeCounters = new CauseCounter[0];

  private record CauseCounter(RefusalCause cause, LongAdder refused, LongAdder shadowRefused) {
    LongAdder getAdder(boolean shadow) {
      return shadow ? shadowRefused : refused;
    }
  }

  RuleCounters() {}

  public long getAllowedCount() {
    return allowedCount.sum();
  }

  public long getRefusedCount() {
    return sumRefusals(/* shadow= */ false);
  }

  /** Returns the number of calls that the rule would have refused outside shadow mode. */
  public long getShadowRefusedCount() {
    return sumRefusals(/* shadow= */ true);
  }

  /** Returns the causes that have refused a call, or would have, in order of first occurrence. */
  public List<RefusalCause> listRecordedCauses() {
    return Stream.of(causeCounters).map(CauseCounter::cause).toList();
  }

  /** Returns the part of the refused or shadow-refused count that is due to {@code cause}. */
  public long getRefusalCount(RefusalCause cause, boolean shadow) {
    CauseCounter counter = findCounter(cause.limitName(), cause.reason());
    return counter == null ? 0 : counter.getAdder(shadow).sum();
  }

  /** Returns the number of calls that the rule matched, including those another rule refused. */
  public long getMatchedCount() {
    return getAllowedCount()
        + getRefusedCount()
        + getShadowRefusedCount()
        + refusedByOtherRuleCount.sum();
  }

  /** Returns the number of calls, admitted or refused, that {@code on-failure} decided. */
  public long getOnFailureCount() {
    return onFailureCount.sum();
  }

  /**
   * Returns the sum of the delays that the rule's limits and queue have imposed on admitted calls.
   */
  public long getTotalDelayMicros() {
    return totalDelayMicros.sum();
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal is only an array index.
  public long getRetryCount(RetryResult result) {
    return retryCounts.get(result.ordinal());
  }

  /** Returns the number of failed calls that received the rule's fallback. */
  public long getFailureFallbackCount() {
    return failureFallbackCount.sum();
  }

  public void recordFailureFallback() {
    failureFallbackCount.increment();
  }

  @SuppressWarnings("EnumOrdinal")
  void recordRetry(RetryResult result) {
    retryCounts.incrementAndGet(result.ordinal());
  }

  void recordAllowed() {
    allowedCount.increment();
  }

  void recordRefusal(Refusal refusal, boolean shadow) {
    CauseCounter counter = findCounter(refusal.limitName(), refusal.reason());
    (counter == null ? addCounter(refusal) : counter).getAdder(shadow).increment();
  }

  void recordRefusedByOtherRule() {
    refusedByOtherRuleCount.increment();
  }

  void recordOnFailure() {
    onFailureCount.increment();
  }

  void recordDelay(long delayMicros) {
    totalDelayMicros.add(delayMicros);
  }

  private long sumRefusals(boolean shadow) {
    long sum = 0;
    for (CauseCounter counter : causeCounters) {
      sum += counter.getAdder(shadow).sum();
    }
    return sum;
  }

  private @Nullable CauseCounter findCounter(String limitName, Refusal.Reason reason) {
    for (CauseCounter counter : causeCounters) {
      if (counter.cause.reason() == reason && counter.cause.limitName().equals(limitName)) {
        return counter;
      }
    }
    return null;
  }

  private synchronized CauseCounter addCounter(Refusal refusal) {
    CauseCounter counter = findCounter(refusal.limitName(), refusal.reason());
    if (counter == null) {
      RefusalCause cause = new RefusalCause(refusal.limitName(), refusal.reason());
      counter = new CauseCounter(cause, new LongAdder(), new LongAdder());
      CauseCounter[] extended = Arrays.copyOf(causeCounters, causeCounters.length + 1);
      extended[extended.length - 1] = counter;
      causeCounters = extended;
    }
    return counter;
  }
}
