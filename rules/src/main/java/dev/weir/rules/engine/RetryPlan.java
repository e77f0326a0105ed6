package dev.weir.rules.engine;

import static java.util.Objects.requireNonNull;

import dev.weir.rules.breaker.RetryAfterParser;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.call.RefusalCarrier;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.RetrySettings;
import dev.weir.rules.time.Clock;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.UnknownHostException;
import java.nio.channels.UnresolvedAddressException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Decides the retries of one outbound call, under the matching rules whose {@code retry} lists its
 * HTTP method. If several are enforced, a status that any lists is retried, and the fewest attempts
 * apply. It is used by one thread at a time.
 */
public final class RetryPlan {
  /** Returned instead of a backoff if there is no retry. */
  public static final long NO_RETRY = -1;

  private static final long FIRST_BACKOFF_MICROS = 50 * Clock.MICROS_PER_MILLI;
  private static final long MAX_RETRY_AFTER_MICROS = Clock.MICROS_PER_SECOND;
  private static final int MAX_CAUSE_DEPTH = 16;

  /** What the plans of one engine share. Shadow rules do not spend the enforced budget. */
  record Context(Engine engine, Clock clock, RetryBudget budget, RetryBudget shadowBudget) {}

  private final Context context;
  private final Call call;
  private final List<ActiveRule> enforcedRules = new ArrayList<>(1);
  private final List<ActiveRule> shadowRules = new ArrayList<>(0);
  private int attemptCount = 1;

  RetryPlan(Context context, Call call) {
    this.context = context;
    this.call = call;
  }

  void addRule(ActiveRule rule, boolean shadow) {
    (shadow ? shadowRules : enforcedRules).add(rule);
  }

  /** Adds to the budget of the call's destination. Call this once, if the call is admitted. */
  public void recordFirstAttempt() {
    context.budget().recordFirstAttempt(call);
    context.shadowBudget().recordFirstAttempt(call);
  }

  /** Returns true if a rule would retry the current attempt after {@code outcome}. */
  public boolean isRetryable(CallOutcome outcome) {
    return isRetryableByAny(enforcedRules, outcome) || isRetryableByAny(shadowRules, outcome);
  }

  private boolean isRetryableByAny(List<ActiveRule> rules, CallOutcome outcome) {
    for (int i = 0; i < rules.size(); i++) {
      if (isRetryableBy(rules.get(i), outcome)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Withdraws a retry from the budget, and returns its backoff in microseconds or {@link
   * #NO_RETRY}.
   *
   * @param remainingMicros the time left until the call times out
   */
  public long reserveRetry(CallOutcome outcome, long remainingMicros) {
    long backoffMicros = computeBackoffMicros(outcome.retryAfter());
    if (backoffMicros > MAX_RETRY_AFTER_MICROS || backoffMicros >= remainingMicros) {
      return NO_RETRY;
    }
    recordShadowRetries(outcome);
    boolean retryable = false;
    for (ActiveRule rule : enforcedRules) {
      if (attemptCount >= getSettings(rule).attempts()) {
        return NO_RETRY;
      }
      retryable |= isRetryableBy(rule, outcome);
    }
    if (retryable && !context.budget().tryWithdraw(call)) {
      recordResult(RetryResult.BUDGET_EXHAUSTED);
      return NO_RETRY;
    }
    return retryable ? backoffMicros : NO_RETRY;
  }

  /** Decides the reserved retry as a new call, which is refused rather than delayed. */
  public CompletableFuture<Admission> admitRetry() {
    attemptCount++;
    return context.engine().admitWithoutQueueing(DecisionStage.OUTBOUND, call);
  }

  /** Counts {@code result} for each enforced rule. */
  public void recordResult(RetryResult result) {
    for (ActiveRule rule : enforcedRules) {
      rule.getCounters().recordRetry(result);
    }
  }

  private void recordShadowRetries(CallOutcome outcome) {
    List<ActiveRule> retryingRules =
        shadowRules.stream().filter(rule -> isRetryableBy(rule, outcome)).toList();
    if (!retryingRules.isEmpty()) {
      RetryResult result =
          context.shadowBudget().tryWithdraw(call)
              ? RetryResult.SHADOW
              : RetryResult.BUDGET_EXHAUSTED;
      retryingRules.forEach(rule -> rule.getCounters().recordRetry(result));
    }
  }

  private long computeBackoffMicros(@Nullable String retryAfter) {
    Clock clock = context.clock();
    long requestedMicros =
        retryAfter == null
            ? 0
            : RetryAfterParser.parseDelayMicros(
                retryAfter, clock.nowMicros() + clock.getWallOffsetMicros());
    return requestedMicros > 0
        ? requestedMicros
        : ThreadLocalRandom.current().nextLong(FIRST_BACKOFF_MICROS << (attemptCount - 1));
  }

  private boolean isRetryableBy(ActiveRule rule, CallOutcome outcome) {
    RetrySettings settings = getSettings(rule);
    if (attemptCount >= settings.attempts()) {
      return false;
    }
    return outcome.kind() == CallOutcome.Kind.RESPONDED
        ? outcome.status() >= 400 && settings.statuses().contains(outcome.status())
        : isTransientIoError(outcome.cause());
  }

  private static boolean isTransientIoError(@Nullable Throwable thrown) {
    boolean isIoError = false;
    Throwable cause = thrown;
    for (int depth = 0; cause != null && depth < MAX_CAUSE_DEPTH; depth++) {
      if (isPermanent(cause)) {
        return false;
      }
      isIoError |= cause instanceof IOException;
      cause = cause.getCause();
    }
    return isIoError;
  }

  /** The clients' timeout exceptions share no supertype, so they are recognised by name. */
  private static boolean isPermanent(Throwable cause) {
    return cause instanceof SSLException
        || cause instanceof UnknownHostException
        || cause instanceof UnresolvedAddressException
        || cause instanceof InterruptedIOException
        || cause instanceof CancellationException
        || cause instanceof RefusalCarrier
        || cause.getClass().getName().endsWith("TimeoutException");
  }

  private static RetrySettings getSettings(ActiveRule rule) {
    return requireNonNull(rule.getRule().retry());
  }
}
