package dev.weir.rules.limit.shared;

import static dev.weir.rules.limit.shared.RemoteStateCache.MIN_REFUSAL_TTL_MICROS;

import dev.weir.rules.limit.escrow.EscrowCounters;
import dev.weir.rules.limit.escrow.EscrowLimit;
import dev.weir.rules.limit.escrow.EscrowTerms;
import dev.weir.rules.limit.escrow.LimitId;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A limit together with the store that counts it: what all the keys of that limit have in common.
 */
public final class SharedLimit {
  /** Where a limit's counts are stored. Counts carry over a reload only within an equal scope. */
  public record StoreScope(LimitStore store, RedisSettings.DatabaseId database, String namespace) {}

  private final Rule rule;
  private final Limit limit;
  private final LeaseManager leaseManager;
  private final long ruleId;
  private final @Nullable EscrowLimit escrowLimit;

  public SharedLimit(Rule rule, Limit limit, LeaseManager leaseManager) {
    this.rule = rule;
    this.limit = limit;
    this.leaseManager = leaseManager;
    ruleId = LimitId.of(rule, limit).ruleId();
    escrowLimit = leaseManager.getEscrow().findLimit(limit);
  }

  /** Returns null if this limit can have neither shares nor long leases. */
  public @Nullable EscrowLimit getEscrowLimit() {
    return escrowLimit;
  }

  public EscrowCounters getCounters() {
    return leaseManager.getEscrow().getCounters();
  }

  public LimitStore getStore() {
    return leaseManager.getStore();
  }

  public StoreScope getStoreScope() {
    RedisSettings settings = leaseManager.getSettings();
    String namespace = Objects.requireNonNullElse(limit.namespace(), settings.namespace());
    return new StoreScope(getStore(), leaseManager.getInitialDatabaseId(), namespace);
  }

  Limit getLimit() {
    return limit;
  }

  LeaseManager getLeaseManager() {
    return leaseManager;
  }

  Clock getClock() {
    return leaseManager.getClock();
  }

  RedisSettings.OnFailure getOnFailure() {
    return leaseManager.getSettings().onFailure();
  }

  byte[] getAddress(String key) {
    return getStore().getAddress(rule, limit, key);
  }

  int getProcessCount() {
    return getStore().getProcessCount(limit);
  }

  /** Returns true if the rule has no other limit. */
  boolean isOnlyLimit() {
    return rule.limits().size() == 1;
  }

  boolean isChargedByOutcome() {
    return limit.charge() != null;
  }

  boolean isLeasingAllowed() {
    return leaseManager.isLeasingEnabled() && !isChargedByOutcome();
  }

  /** Returns the duration of a lease for a key with {@code parameters}; 0 if it can have none. */
  long getLeaseDurationMicros(LimitParameters parameters) {
    return escrowLimit == null
        ? parameters.getLeaseDurationMicros()
        : escrowLimit.getLeaseDurationMicros(parameters);
  }

  /**
   * Returns how long a refused hot key waits before its next request, which then leases what has
   * refilled. With shares, that is about as much as the store leases for long.
   */
  long getMinRefusalTtlMicros(LimitParameters parameters) {
    if (parameters.algorithm() == Algorithm.FIXED_WINDOW) {
      return 0; // a window renews all its permits at once
    }
    long ttlMicros = Math.min(MIN_REFUSAL_TTL_MICROS, parameters.getLeaseDurationMicros());
    return isLeaseRecallable(parameters) && !parameters.isLongQuota()
        ? Math.max(ttlMicros, getLeaseDurationMicros(parameters) / 25)
        : ttlMicros;
  }

  /**
   * Returns false after a reload too, because the new limit may send no recalls, or send them for
   * another period.
   */
  boolean isLeaseRecallable(LimitParameters parameters) {
    return escrowLimit != null
        && !escrowLimit.isUnloaded()
        && escrowLimit.isLeaseRecallable(parameters);
  }

  /** Returns the ID by which a recall names {@code key}. A reload does not change it. */
  long hashKey(String key) {
    return LimitId.hashKey(ruleId, key);
  }

  /**
   * Queues {@code request} with the terms of the key's shares, as {@link LimitStore#enqueueRequest}
   * does. It is delayed if the store has left its calls pending, or if the roster is out of date.
   */
  void submitRequest(
      PermitRequest request,
      long keyId,
      List<PendingCall> calls,
      Consumer<@Nullable PermitResponse> callback) {
    EscrowLimit escrow = escrowLimit;
    if (escrow == null) {
      getStore().enqueueRequest(request, callback);
      return;
    }
    // The first call has waited longest.
    long delayMicros = calls.isEmpty() ? 0 : calls.get(0).getRetryDelayMicros();
    long timeoutMicros = getStore().getTimeoutMicros();
    long maxWaitMicros =
        delayMicros > 0 && calls.get(0).getTotalRetryDelayMicros() >= timeoutMicros
            ? 0
            : timeoutMicros;
    boolean updateRequired = escrow.isRosterUpdateRequired(request.parameters());
    if (!updateRequired && delayMicros == 0) {
      enqueueWithTerms(escrow, request, keyId, maxWaitMicros, callback);
      return;
    }
    Runnable send =
        () -> {
          enqueueWithTerms(escrow, request, keyId, maxWaitMicros, callback);
          getStore().flush();
        };
    if (updateRequired) {
      escrow.runAfterRosterUpdate(send);
    } else {
      getClock().schedule(delayMicros, send);
    }
  }

  @SuppressWarnings("ReferenceEquality") // DECLINED is compared by identity
  private void enqueueWithTerms(
      EscrowLimit escrow,
      PermitRequest request,
      long keyId,
      long maxWaitMicros,
      Consumer<@Nullable PermitResponse> callback) {
    LimitParameters parameters = request.parameters();
    EscrowTerms terms = escrow.createTerms(keyId, parameters, maxWaitMicros);
    getStore()
        .enqueueRequest(
            request.withEscrowTerms(terms),
            response -> {
              if (response == null || response == PermitResponse.DECLINED) {
                callback.accept(response);
                return;
              }
              long usedPermits =
                  escrow.suspendShare(keyId, parameters, response.availablePermits());
              callback.accept(response.deductRemainingPermits(usedPermits));
            });
  }
}
