package dev.weir.rules.limit.shared;

import dev.weir.rules.limit.shared.Adjustment.OutageCharge;
import dev.weir.rules.limit.state.EvictedUsage;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.limit.state.TransactionAction;
import dev.weir.rules.model.RedisSettings.OnFailure;
import dev.weir.rules.time.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code on-failure} to one key's calls. It owns the key's {@link FallbackState}, which
 * exists only while it has usage. The lock of its {@link SharedKeyState} guards it.
 */
final class OnFailureHandler {
  private static final long STORE_UNAVAILABLE_RETRY_MICROS = Clock.MICROS_PER_SECOND;

  /** Null until a call needs it, and again once it is unused. */
  private @Nullable FallbackState fallback;

  /** Records the decision of the {@code on-failure} of {@code limit} in {@code check}. */
  void decideCall(
      SharedCheckContext check,
      SharedLimit limit,
      RemoteStateCache remoteState,
      byte[] address,
      long nowMicros) {
    switch (limit.getOnFailure()) {
      case LOCAL -> {
        int processCount = limit.getProcessCount();
        FallbackState state = getOrCreateFallback(check.getParameters(), limit);
        state.evaluateShare(check, processCount, remoteState, nowMicros);
        if (check.getDecision().isRefusal()
            && processCount > 1
            && !limit.getStore().isAvailable(address)) {
          state.startRecoveryGrace(nowMicros);
        }
      }
      case ALLOW -> check.recordDecision(LimitDecision.ADMITTED, 0);
      case DENY ->
          check.recordDecision(LimitDecision.STORE_UNAVAILABLE, STORE_UNAVAILABLE_RETRY_MICROS);
    }
  }

  /** Applies a transaction's action to a call that {@code onFailure} decided. */
  void applyAction(
      SharedCheckContext check, OnFailure onFailure, TransactionAction action, long nowMicros) {
    if (onFailure != OnFailure.DENY) {
      getOrCreateFallback(check.getParameters(), check.getSharedLimit())
          .applyAction(check, onFailure, action, nowMicros);
    }
  }

  /** See {@link FallbackState#settle}. */
  void settle(SharedCheckContext check, OnFailure onFailure, boolean charged, long nowMicros) {
    getOrCreateFallback(check.getParameters(), check.getSharedLimit())
        .settle(check, onFailure, charged, nowMicros);
  }

  /** Returns how long calls are still refused if an outage is over; 0 if they are not. */
  long getRecoveryGraceMicros(long nowMicros) {
    return fallback == null ? 0 : Math.max(0, fallback.getRecoveryGraceMicros(nowMicros));
  }

  /** Returns true if {@link #pollCharge} would return a charge. */
  boolean hasCharge(long nowMicros) {
    return fallback != null && fallback.hasCharge(nowMicros);
  }

  /** See {@link FallbackState#pollCharge}. */
  @Nullable OutageCharge pollCharge(long nowMicros) {
    return fallback == null ? null : fallback.pollCharge(nowMicros);
  }

  /** See {@link FallbackState#restoreCharge}. */
  void restoreCharge(OutageCharge charge, LimitParameters parameters, SharedLimit limit) {
    getOrCreateFallback(parameters, limit).restoreCharge(charge);
  }

  void releaseStateIfUnused(long nowMicros) {
    if (fallback != null && fallback.isUnused(nowMicros)) {
      fallback = null;
    }
  }

  /** Returns at least {@code minPriority}, which may be negative. */
  double getRetentionPriority(double minPriority, long nowMicros) {
    return fallback == null
        ? minPriority
        : Math.max(minPriority, fallback.getRetentionPriority(nowMicros));
  }

  /** See {@link FallbackState#exportUsage}. */
  @Nullable EvictedUsage exportUsage(SharedLimit limit, long nowMicros) {
    return fallback == null ? null : fallback.exportUsage(limit.getLimit().name(), nowMicros);
  }

  /** See {@link FallbackState#restoreUsage}. */
  void restoreUsage(EvictedUsage usage, LimitParameters parameters, SharedLimit limit) {
    getOrCreateFallback(parameters, limit).restoreUsage(usage);
  }

  /** May be called without the lock, and the result may then be out of date. */
  int getWeight() {
    FallbackState current = fallback;
    return current == null ? 0 : current.getWeight();
  }

  private FallbackState getOrCreateFallback(LimitParameters parameters, SharedLimit limit) {
    if (fallback == null) {
      fallback = new FallbackState(parameters, limit.getClock());
    }
    return fallback;
  }
}
