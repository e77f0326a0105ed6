package dev.weir.rules.limit.shared;

import dev.weir.rules.limit.shared.PermitResponse.CallDecision;
import dev.weir.rules.limit.state.KeyState;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Caches the last {@link PermitResponse} for one key. Repeated refusals are served from it for up
 * to 1 s without a round trip, and it initializes the {@link FallbackState} when the store is
 * unavailable. The lock of its {@link SharedKeyState} guards it.
 */
final class RemoteStateCache {
  /**
   * A refused hot key sends its next request no sooner than this, and then leases the permits that
   * have refilled meanwhile.
   */
  static final long MIN_REFUSAL_TTL_MICROS = 5 * Clock.MICROS_PER_MILLI;

  private static final long MAX_REFUSAL_TTL_MICROS = Clock.MICROS_PER_SECOND;

  /**
   * A refusal that the store is expected to repeat until {@code expiresAtMicros}. Each cost has its
   * own, because a call with a higher cost must wait longer.
   */
  record CachedRefusal(
      long cost, LimitDecision decision, long retryAtMicros, long expiresAtMicros) {
    long getRetryDelayMicros(long nowMicros) {
      return Math.max(retryAtMicros, expiresAtMicros) - nowMicros;
    }

    CallDecision toCallDecision(long nowMicros) {
      return new CallDecision(decision, getRetryDelayMicros(nowMicros), 0);
    }
  }

  private long updatedAtMicros;
  private long availablePermits;
  private long resetAtMicros;
  private long bannedUntilMicros;

  /** Newest first. */
  private List<CachedRefusal> refusals = List.of();

  /** Returns 0 until the first response. */
  long getUpdatedAtMicros() {
    return updatedAtMicros;
  }

  /** Returns the permits available in the store. Negative if a reload lowered the burst enough. */
  long getAvailablePermits() {
    return availablePermits;
  }

  /** Returns the time until more permits are available; at least 1. */
  long getResetDelayMicros(long nowMicros) {
    return Math.max(1, resetAtMicros - nowMicros);
  }

  long getBannedUntilMicros() {
    return bannedUntilMicros;
  }

  /** Returns what {@link KeyState#getRetentionPriority} would for the state in the store. */
  double getRetentionPriority(LimitParameters parameters, long nowMicros) {
    if (nowMicros < bannedUntilMicros) {
      return KeyState.MAX_PRIORITY;
    }
    long ageMicros = nowMicros - updatedAtMicros;
    if (isRefused(nowMicros)) {
      return Math.max(
          KeyState.EXHAUSTED_PRIORITY,
          KeyState.getRefusalPriority(ageMicros, parameters.periodMicros()));
    }
    return ageMicros >= parameters.periodMicros()
        ? 0
        : 1 - (double) availablePermits / Math.max(1, parameters.burst());
  }

  /** Returns true until the retry time of the newest refusal, which may be after its expiry. */
  private boolean isRefused(long nowMicros) {
    return !refusals.isEmpty() && nowMicros < refusals.get(0).retryAtMicros();
  }

  /** Returns the unexpired refusal for calls of {@code cost}, if any. */
  @Nullable CachedRefusal findRefusal(long cost, long nowMicros) {
    for (int i = 0; i < refusals.size(); i++) {
      CachedRefusal refusal = refusals.get(i);
      if (refusal.cost() == cost && nowMicros < refusal.expiresAtMicros()) {
        return refusal;
      }
    }
    return null;
  }

  void updateFromResponse(PermitResponse response, long nowMicros) {
    updatedAtMicros = nowMicros;
    availablePermits = response.availablePermits();
    resetAtMicros = nowMicros + response.resetDelayMicros();
    bannedUntilMicros =
        response.remainingBanMicros() == 0 ? 0 : nowMicros + response.remainingBanMicros();
  }

  /** Caches the store's refusal of a call of {@code cost}. Any other decision clears all. */
  void recordDecision(CallDecision callDecision, long cost, long minTtlMicros, long nowMicros) {
    if (!callDecision.decision().isRefusal()) {
      refusals = List.of();
      return;
    }
    LimitDecision decision =
        callDecision.decision().isBan() ? LimitDecision.BANNED : callDecision.decision();
    long waitMicros = callDecision.waitMicros();
    long maxTtlMicros =
        decision == LimitDecision.CONTENDED ? MIN_REFUSAL_TTL_MICROS : MAX_REFUSAL_TTL_MICROS;
    long ttlMicros = Math.max(Math.min(waitMicros, maxTtlMicros), minTtlMicros);
    CachedRefusal refusal =
        new CachedRefusal(cost, decision, nowMicros + waitMicros, nowMicros + ttlMicros);
    Stream<CachedRefusal> retained =
        refusals.stream().filter(other -> other.cost() != cost && other.decision() == decision);
    refusals = Stream.concat(Stream.of(refusal), retained).toList();
  }

  /**
   * Accounts for a settlement or a changed burst. It clears all refusals even if {@code
   * permitsDelta} is 0, because the store may now decide differently.
   */
  void adjustAvailablePermits(long permitsDelta) {
    availablePermits += permitsDelta;
    refusals = List.of();
  }
}
