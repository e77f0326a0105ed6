package dev.weir.rules.limit;

import static java.util.Objects.requireNonNull;

import dev.weir.rules.limit.escrow.EscrowLimit;
import dev.weir.rules.limit.escrow.ShareCheckContext;
import dev.weir.rules.limit.escrow.ShareSegment;
import dev.weir.rules.limit.shared.PendingCall;
import dev.weir.rules.limit.shared.SharedCheckContext;
import dev.weir.rules.limit.shared.SharedLimit;
import dev.weir.rules.limit.state.KeyState;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.limit.state.TransactionAction;
import dev.weir.rules.match.ChargeMatcher;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The check of one call against one limit, and its result. It is a node in the linked list of a
 * {@link LimitTransaction}. Every call allocates one for each limit, so each field has a cost.
 */
public final class LimitCheck implements SharedCheckContext, ShareCheckContext {
  /** The wait of a call that the limit can never admit. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final long UNKNOWN_PERMITS = -1;

  private final Limiter limiter;
  private final String key;
  private final long cost;

  /** False if the limit can never admit this cost, so the key state takes no part. */
  private final boolean admissible;

  /** 0 unless {@code keyState} is the {@link ShareSegment} that has the key's share. */
  private long keyId;

  private LimitParameters parameters;
  private KeyState<? super LimitCheck> keyState;
  private @Nullable LimitCheck next;
  private @Nullable PendingCall pendingCall;
  private LimitDecision decision = LimitDecision.PENDING;
  private long waitMicros;
  private long remainingPermits = UNKNOWN_PERMITS;
  private long resetDelayMicros;

  LimitCheck(Limiter limiter, String key, LimitParameters parameters, long cost) {
    this.limiter = limiter;
    this.key = key;
    this.parameters = parameters;
    this.cost = cost;
    admissible = parameters.canEverAdmit(cost);
    ShareSegment segment = findShareSegment();
    keyState = segment != null ? segment : limiter.getOrCreateKeyState(key, parameters);
  }

  /** Returns the segment with the key's share, and sets {@code keyId}, if it may admit the call. */
  private @Nullable ShareSegment findShareSegment() {
    EscrowLimit escrowLimit = limiter.getEscrowLimit();
    if (escrowLimit == null || !escrowLimit.isShareGranted()) {
      return null;
    }
    long id = escrowLimit.hashKey(key);
    ShareSegment segment = escrowLimit.findSegment(id);
    keyId = segment == null ? 0 : id;
    return segment;
  }

  /** Returns the transaction's next check, or null after the last. */
  public @Nullable LimitCheck getNext() {
    return next;
  }

  public Limiter getLimiter() {
    return limiter;
  }

  public String getKey() {
    return key;
  }

  /** Returns the delay of an admitted call, or the time until a refused call may retry. */
  public long getWaitMicros() {
    return waitMicros;
  }

  /** Returns false if the quota is unknown, because the store was not queried or is unavailable. */
  public boolean hasQuota() {
    return decision.isRefusal()
        ? decision != LimitDecision.STORE_UNAVAILABLE
        : remainingPermits != UNKNOWN_PERMITS;
  }

  /** Requires {@link #hasQuota}. */
  public long getRemainingPermits() {
    return decision.isRefusal() ? 0 : remainingPermits;
  }

  /** Returns true if {@code on-failure} made this check's decision. */
  public boolean isDecidedOnFailure() {
    return pendingCall != null && pendingCall.getOnFailure() != null;
  }

  /** Returns the time until more permits are available. Requires {@link #hasQuota}. */
  public long getResetDelayMicros() {
    return decision.isRefusal() ? waitMicros : resetDelayMicros;
  }

  @Override
  public LimitParameters getParameters() {
    return parameters;
  }

  @Override
  public long getKeyId() {
    return keyId;
  }

  @Override
  public long getCost() {
    return cost;
  }

  @Override
  public boolean isChargedByOutcome() {
    return limiter.isChargedByOutcome();
  }

  @Override
  public boolean isBanConfigured() {
    return limiter.getLimit().banDuration() != null;
  }

  @Override
  public boolean isQuotaReported() {
    return limiter.isQuotaReported();
  }

  @Override
  public LimitDecision getDecision() {
    return decision;
  }

  @Override
  public void recordDecision(LimitDecision decision, long waitMicros) {
    this.decision = decision;
    this.waitMicros = waitMicros;
  }

  @Override
  public void recordQuota(long remainingPermits, long resetDelayMicros) {
    this.remainingPermits = remainingPermits;
    this.resetDelayMicros = resetDelayMicros;
  }

  @Override
  public SharedLimit getSharedLimit() {
    return limiter.getSharedLimit();
  }

  @Override
  public @Nullable PendingCall getPendingCall() {
    return pendingCall;
  }

  @Override
  public void attachPendingCall(PendingCall call) {
    pendingCall = call;
  }

  @Override
  public void useProcessShare(int processCount, boolean mayBan) {
    LimitParameters whole = requireNonNull(pendingCall).getParameters();
    parameters = mayBan ? whole : whole.toProcessShare(processCount, cost);
  }

  /**
   * Inserts this check into the list that starts at {@code head}, and returns the new head. The
   * list is sorted by state ID, so that all calls acquire locks in the same order and cannot
   * deadlock.
   */
  LimitCheck insertInto(@Nullable LimitCheck head) {
    LimitCheck previous = null;
    LimitCheck following = head;
    while (following != null && following.isLockedBefore(this)) {
      previous = following;
      following = following.next;
    }
    next = following;
    avoidCommonSegment(previous);
    avoidCommonSegment(following);
    if (previous == null) {
      return this;
    }
    previous.next = this;
    return requireNonNull(head);
  }

  /** A call with a repeated value has several checks of one limiter, which their keys order. */
  private boolean isLockedBefore(LimitCheck other) {
    int order = Long.compare(limiter.getStateId(), other.limiter.getStateId());
    return order < 0 || (order == 0 && key.compareTo(other.key) < 0);
  }

  /** Two keys of one limiter use no shares, because their segments may be one and have no order. */
  @SuppressWarnings("ReferenceEquality") // a limiter has no value equality
  private void avoidCommonSegment(@Nullable LimitCheck neighbor) {
    if (neighbor != null && neighbor.limiter == limiter) {
      refreshKeyState();
      neighbor.refreshKeyState();
    }
  }

  /**
   * Returns false if the key state was retired, or is a share that cannot admit the call. See
   * {@link KeyState#tryPrepare}.
   */
  boolean tryPrepare(boolean canRetry, long nowMicros) {

    if (!admissible) {
      recordDecision(LimitDecision.EXHAUSTED, NEVER);
      return true;
    }
    // A pending call must be settled by the key state that created it, even a retired one.
    if (!keyState.tryPrepare(this, canRetry && pendingCall == null, nowMicros)) {
      return false;
    }
    if (keyId != 0 && decision == LimitDecision.PENDING) {
      keyState.release();
      return false;
    }
    return true;
  }

  void applyAction(TransactionAction action, boolean hasOtherGuards, long nowMicros) {
    if (admissible) {
      keyState.applyAction(this, action, hasOtherGuards, nowMicros);
    }
  }

  void releaseKeyState() {
    if (admissible) {
      keyState.release();
    }
  }

  /** Looks the key up again, after {@link #tryPrepare} has returned false. */
  void refreshKeyState() {
    keyId = 0;
    keyState = limiter.getOrCreateKeyState(key, parameters);
  }

  /** Discards the decision, and returns any permits that the store has reserved. */
  void rollBack(long nowMicros) {
    recordDecision(LimitDecision.PENDING, 0);
    if (pendingCall != null) {
      keyState.rollBack(this, nowMicros);
    }
  }

  /** If the limit has a {@code charge} setting, charges the call only if the response matches. */
  void settleCharge(int status, @Nullable Map<String, String> headers, long nowMicros) {
    ChargeMatcher charge = limiter.getChargeMatcher();
    if (charge != null) {
      keyState.settle(this, charge.matches(status, headers), nowMicros);
    }
  }

  void updateWeight() {
    limiter.updateWeight(keyState);
  }
}
