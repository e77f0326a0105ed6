package dev.weir.rules.limit.shared;

import static java.util.Objects.requireNonNull;

import dev.weir.rules.limit.shared.Adjustment.Settlement;
import dev.weir.rules.limit.shared.PermitResponse.CallDecision;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.RedisSettings.OnFailure;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call that needs a decision from the store, until its permits are settled. The lock of its
 * {@link SharedKeyState} guards all but the response future.
 */
public final class PendingCall {
  /** A call leaves {@code WAITING} once, for one of the other two states. */
  private enum State {
    WAITING,
    /** The decision arrived while the call was waiting. */
    DECIDED,
    /** The call stopped waiting first. Permits that the store debits later are refunded. */
    ABANDONED
  }

  /** Whether the call keeps its permits. This may be known before or after they are debited. */
  private enum Charge {
    UNKNOWN,
    CHARGED,
    REFUNDED
  }

  /**
   * How the permits of an admitted call were debited.
   *
   * @param leaseVersion meaningful only for {@link Source#LEASE}
   */
  record Debit(Source source, long holdId, long leaseVersion) {
    enum Source {
      /** The store counted the permits as spent. Only a refund needs a settlement. */
      STORE_CHARGE,
      /** The store holds the permits until a settlement spends or releases them. */
      STORE_HOLD,
      /** The permits came from this process's lease. */
      LEASE
    }

    static Debit fromStore(long holdId, boolean provisional) {
      return new Debit(provisional ? Source.STORE_HOLD : Source.STORE_CHARGE, holdId, 0);
    }

    static Debit fromLease(long holdId, long leaseVersion) {
      return new Debit(Source.LEASE, holdId, leaseVersion);
    }

    boolean isFromLease(long version) {
      return source == Source.LEASE && leaseVersion == version;
    }
  }

  /** A failure normally starts an outage. After this many that did not, the call declares one. */
  private static final int MAX_FAILED_REQUESTS = 3;

  /**
   * The same for a store that neither responds nor becomes unavailable. It counts checks, which are
   * 10 ms apart, because a pause of the JVM must not count.
   */
  private static final int MAX_AVAILABILITY_CHECKS = 3_000;

  private final CompletableFuture<Void> responseFuture = new CompletableFuture<>();
  private final LimitParameters parameters;
  private final long cost;
  private final boolean provisional;
  private State state = State.WAITING;
  private Charge charge = Charge.UNKNOWN;

  /** Non-null only in {@link State#DECIDED}. */
  private @Nullable CallDecision callDecision;

  private long decidedAtMicros;

  /** Null until the permits are debited, and again once they are settled. */
  private @Nullable Debit unsettledDebit;

  private @Nullable OnFailure onFailure;
  private long retryDelayMicros;
  private long totalRetryDelayMicros;
  private int failedRequestCount;
  private int availabilityCheckCount;
  private @Nullable String outageCause;

  /**
   * Creates a waiting call.
   *
   * @param provisional true if the permits may be refunded, so the store must only hold them: held
   *     permits never cause a ban
   */
  PendingCall(LimitParameters parameters, long cost, boolean provisional) {
    this.parameters = parameters;
    this.cost = cost;
    this.provisional = provisional;
  }

  /** Returns an abandoned call, for one that was not sent because the store is unavailable. */
  static PendingCall ofUnsent(LimitParameters parameters, long cost) {
    PendingCall call = new PendingCall(parameters, cost, false);
    call.abandonIfWaiting();
    call.resume();
    return call;
  }

  static long sumCosts(List<PendingCall> calls) {
    long totalCost = 0;
    for (int i = 0; i < calls.size(); i++) {
      totalCost += calls.get(i).cost;
    }
    return totalCost;
  }

  /** Returns a future that completes when a response has ended the wait. */
  public CompletableFuture<Void> getResponseFuture() {
    return responseFuture;
  }

  /**
   * Completes the response future. Its callbacks acquire the lock, so the caller must not hold it.
   */
  void resume() {
    responseFuture.complete(null);
  }

  /** Returns the parameters of the whole limit, under which the call must be decided. */
  public LimitParameters getParameters() {
    return parameters;
  }

  long getCost() {
    return cost;
  }

  boolean isProvisional() {
    return provisional;
  }

  boolean isWaiting() {
    return state == State.WAITING;
  }

  boolean isDecided() {
    return state == State.DECIDED;
  }

  void abandonIfWaiting() {
    if (isWaiting()) {
      state = State.ABANDONED;
      charge = Charge.REFUNDED;
    }
  }

  /** Abandons the call, unless it is to be sent again. */
  void onRequestFailed() {
    if (++failedRequestCount >= MAX_FAILED_REQUESTS) {
      abandonWithOutage(MAX_FAILED_REQUESTS + " consecutive requests for one call failed");
    }
  }

  /** Abandons the call, unless it is to continue waiting. */
  void onAvailabilityChecked(boolean storeAvailable) {
    if (!storeAvailable) {
      abandonIfWaiting();
    } else if (++availabilityCheckCount >= MAX_AVAILABILITY_CHECKS) {
      abandonWithOutage("a call got no response");
    }
  }

  /** Removes and returns the cause of an outage that the store must declare, if there is one. */
  @Nullable String pollOutageCause() {
    String cause = outageCause;
    outageCause = null;
    return cause;
  }

  private void abandonWithOutage(String cause) {
    if (isWaiting()) {
      outageCause = cause;
      abandonIfWaiting();
    }
  }

  /**
   * Records the decision unless the call is abandoned, and {@code debit} if the call is admitted.
   * After {@code PENDING} the call keeps waiting, and is to be sent again.
   */
  void recordDecision(CallDecision decision, @Nullable Debit debit, long nowMicros) {
    unsettledDebit = decision.decision() == LimitDecision.ADMITTED ? debit : null;
    if (decision.decision() == LimitDecision.PENDING) {
      retryDelayMicros = decision.waitMicros();
      totalRetryDelayMicros += retryDelayMicros;
    } else if (isWaiting()) {
      state = State.DECIDED;
      callDecision = decision;
      decidedAtMicros = nowMicros;
    }
  }

  /**
   * Returns how long the store asked this call to wait before it is sent again; 0 if it has not.
   */
  long getRetryDelayMicros() {
    return retryDelayMicros;
  }

  /** Returns the sum of those delays. Unlike the elapsed time, it omits a pause of the JVM. */
  long getTotalRetryDelayMicros() {
    return totalRetryDelayMicros;
  }

  /** Requires {@link #isDecided}. */
  LimitDecision getDecision() {
    return requireNonNull(callDecision).decision();
  }

  /** Returns what remains of the decision's wait; for a refusal, at least 1. */
  long getWaitMicros(long nowMicros) {
    long elapsedMicros = Math.max(0, nowMicros - decidedAtMicros);
    long remainingMicros = requireNonNull(callDecision).waitMicros() - elapsedMicros;
    return Math.max(getDecision().isRefusal() ? 1 : 0, remainingMicros);
  }

  /** Returns the key's remaining permits at the time of the decision. */
  long getRemainingPermits() {
    return requireNonNull(callDecision).remainingPermits();
  }

  void recordCharge(boolean charged) {
    charge = charged ? Charge.CHARGED : Charge.REFUNDED;
  }

  /**
   * Settles the call's permits once both its debit and its charge are known, in either order.
   * Returns the settlement for the store, or null if it needs none yet, or {@code lease} takes the
   * permits back.
   */
  @Nullable Settlement settleIfReady(PermitLease lease) {
    Debit debit = unsettledDebit;
    if (debit == null || charge == Charge.UNKNOWN) {
      return null;
    }
    unsettledDebit = null;
    long refundedPermits = charge == Charge.CHARGED ? 0 : cost;
    if (debit.source() == Debit.Source.STORE_HOLD) {
      return new Settlement(debit.holdId(), cost, refundedPermits, 0);
    }
    if (debit.isFromLease(lease.getVersion())) {
      lease.refundPermits(refundedPermits);
      return null;
    }
    return refundedPermits == 0 ? null : new Settlement(debit.holdId(), 0, refundedPermits, 0);
  }

  /** Returns the setting that decided this call in place of the store, if any. */
  public @Nullable OnFailure getOnFailure() {
    return onFailure;
  }

  void setOnFailure(OnFailure onFailure) {
    this.onFailure = onFailure;
  }
}
