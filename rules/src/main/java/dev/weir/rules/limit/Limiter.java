package dev.weir.rules.limit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.weir.rules.call.Call;
import dev.weir.rules.limit.escrow.EscrowLimit;
import dev.weir.rules.limit.local.LocalKeyState;
import dev.weir.rules.limit.shared.LeaseManager;
import dev.weir.rules.limit.shared.LimitStore;
import dev.weir.rules.limit.shared.SharedKeyState;
import dev.weir.rules.limit.shared.SharedLimit;
import dev.weir.rules.limit.shared.SharedLimit.StoreScope;
import dev.weir.rules.limit.state.CalendarWindows;
import dev.weir.rules.limit.state.KeyState;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.ChargeMatcher;
import dev.weir.rules.match.CostResolver;
import dev.weir.rules.match.OverrideResolver;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.time.Clock;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One limit of one loaded rule. It resolves each call's parameters, cost and key state. */
public final class Limiter {
  private static final AtomicLong LAST_STATE_ID = new AtomicLong();

  /** 2^64 divided by the golden ratio, which spreads consecutive IDs evenly over the hash range. */
  private static final long STATE_ID_MULTIPLIER = 0x9E3779B97F4A7C15L;

  private final Rule rule;
  private final Limit limit;
  private final long stateId;
  private final KeyStateCache cache;
  private final Clock clock;
  private final LimitParameters defaultParameters;
  private final IdentityHashMap<RateOverride, OverrideParameters> parametersByOverride =
      new IdentityHashMap<>();

  /** Null if the limit has no overrides. */
  private final @Nullable OverrideResolver overrideResolver;

  private final @Nullable CostResolver costResolver;
  private final @Nullable ChargeMatcher chargeMatcher;
  private final boolean quotaReported;

  /** Null for a local limit. */
  private final @Nullable SharedLimit sharedLimit;

  /** Null if the limit can have no shares. */
  private final @Nullable EscrowLimit escrowLimit;

  /** The state of a limit without a key. It is outside the cache, so it is never evicted. */
  private final @Nullable KeyState<? super LimitCheck> unkeyedState;

  /**
   * What all limiters of one rules file have in common.
   *
   * @param leaseManager null if no store is configured
   */
  public record LimiterContext(
      KeyStateCache cache,
      Clock clock,
      TrustedProxies trustedProxies,
      @Nullable LeaseManager leaseManager,
      boolean quotaHeadersEnabled) {}

  /** The parameters under one override while it is in effect, null if unlimited, and afterwards. */
  private record OverrideParameters(@Nullable LimitParameters inEffect, LimitParameters expired) {}

  /**
   * Creates a limiter, which takes over the state of the first of {@code previousLimiters} that
   * {@link #inheritsStateFrom} accepts.
   *
   * @param previousLimiters the limiters of the same rule before a reload
   */
  public Limiter(Rule rule, Limit limit, LimiterContext context, List<Limiter> previousLimiters) {
    this.rule = rule;
    this.limit = limit;
    cache = context.cache();
    clock = context.clock();
    LeaseManager leaseManager = context.leaseManager();
    sharedLimit =
        limit.shared() && leaseManager != null ? new SharedLimit(rule, limit, leaseManager) : null;
    escrowLimit = sharedLimit == null ? null : sharedLimit.getEscrowLimit();
    quotaReported = context.quotaHeadersEnabled() && rule.kind().supportsQuotaHeaders();
    defaultParameters = LimitParameters.of(limit, limit.rate());
    Map<RateOverride, OverrideParameters> distinctParameters = new HashMap<>();
    for (RateOverride override : limit.overrides().values()) {
      parametersByOverride.put(
          override, distinctParameters.computeIfAbsent(override, this::createOverrideParameters));
    }
    overrideResolver =
        limit.overrides().isEmpty()
            ? null
            : new OverrideResolver(rule, limit, context.trustedProxies(), clock::nowEpochMicros);
    costResolver = limit.costs().isEmpty() ? null : new CostResolver(limit);
    chargeMatcher = limit.charge() == null ? null : new ChargeMatcher(limit.charge());
    Limiter predecessor =
        previousLimiters.stream().filter(this::inheritsStateFrom).findFirst().orElse(null);
    if (predecessor != null) {
      stateId = predecessor.stateId;
      unkeyedState =
          predecessor.unkeyedState instanceof LocalKeyState state
                  && !state.canCount(defaultParameters)
              ? state.copyForOtherPeriods(clock)
              : predecessor.unkeyedState;
    } else {
      stateId = LAST_STATE_ID.incrementAndGet();
      unkeyedState = rule.key().isEmpty() ? newKeyState(0, "", defaultParameters) : null;
    }
  }

  public Rule getRule() {
    return rule;
  }

  public Limit getLimit() {
    return limit;
  }

  /** Returns true if permits used under {@code previous} still count under this limiter. */
  public boolean inheritsStateFrom(Limiter previous) {
    boolean bothAreOnlyLimit = rule.limits().size() == 1 && previous.rule.limits().size() == 1;
    return rule.key().equals(previous.rule.key())
        && limit.algorithm() == previous.limit.algorithm()
        && Objects.equals(getStoreScope(), previous.getStoreScope())
        && (bothAreOnlyLimit
            || defaultParameters.periodMicros() == previous.defaultParameters.periodMicros());
  }

  /** Returns the parameters of every key that has no override, always as the same instance. */
  public LimitParameters getDefaultParameters() {
    return defaultParameters;
  }

  /** Returns the parameters for {@code call} under {@code key}, or null if it is unlimited. */
  public @Nullable LimitParameters getParameters(String key, Call call) {
    RateOverride override =
        overrideResolver == null ? null : overrideResolver.findOverride(key, call);
    if (overrideResolver == null || override == null) {
      return defaultParameters;
    }
    OverrideParameters parameters = requireNonNull(parametersByOverride.get(override));
    return overrideResolver.isInEffect(override) ? parameters.inEffect() : parameters.expired();
  }

  /** Returns the period of {@code parameters} or, for a calendar, its current window's length. */
  public long getCurrentPeriodMicros(LimitParameters parameters) {
    if (parameters.calendar() == null) {
      return parameters.periodMicros();
    }
    CalendarWindows.Window window = parameters.calendar().getWindowAt(clock.nowEpochMicros());
    return window.endMicros() - window.startMicros();
  }

  private OverrideParameters createOverrideParameters(RateOverride override) {
    return new OverrideParameters(
        override.rate() == null ? null : LimitParameters.of(limit, override.rate(), override),
        override.until() == null
            ? defaultParameters
            : LimitParameters.of(limit, limit.rate(), override));
  }

  /** See {@link LimitStore#carryOverCounts}. Does nothing for a local limit. */
  public void carryOverCounts(CallKey key, Call call) {
    LimitParameters parameters = getParameters(key.key(), call);
    if (sharedLimit != null && parameters != null) {
      sharedLimit.getStore().carryOverCounts(rule, limit, parameters, key);
    }
  }

  /** See {@link LimitStore#labelBan}. Does nothing for a local limit. */
  public void labelBan(String key, Supplier<String> labelSupplier) {
    if (sharedLimit != null) {
      LimitStore store = sharedLimit.getStore();
      store.labelBan(store.getAddress(rule, limit, key), labelSupplier.get());
    }
  }

  /**
   * Returns the digest that ends the address of {@code key} in the store; null for a local limit.
   */
  public @Nullable String findStoreDigest(String key) {
    if (sharedLimit == null) {
      return null;
    }
    String address = new String(sharedLimit.getStore().getAddress(rule, limit, key), UTF_8);
    return address.substring(address.lastIndexOf(':') + 1);
  }

  /** Returns true if the limit has a {@code charge} setting. */
  public boolean isChargedByOutcome() {
    return chargeMatcher != null;
  }

  @Nullable ChargeMatcher getChargeMatcher() {
    return chargeMatcher;
  }

  boolean isQuotaReported() {
    return quotaReported;
  }

  /** Returns the ID that identifies this limit's state across reloads, and orders its locks. */
  long getStateId() {
    return stateId;
  }

  boolean isShared() {
    return sharedLimit != null;
  }

  /** Requires {@link #isShared}. */
  SharedLimit getSharedLimit() {
    return requireNonNull(sharedLimit);
  }

  @Nullable EscrowLimit getEscrowLimit() {
    return escrowLimit;
  }

  long resolveCost(Call call) {
    return costResolver == null ? 1 : costResolver.resolveCost(call);
  }

  /** The caller must hold no key state's lock, because an eviction acquires those locks. */
  KeyState<? super LimitCheck> getOrCreateKeyState(String key, LimitParameters parameters) {
    if (unkeyedState != null) {
      return unkeyedState;
    }
    long hash = cache.hashKey(key) + stateId * STATE_ID_MULTIPLIER;
    KeyState<? super LimitCheck> state = cache.findState(hash);
    if (overrideResolver != null
        && state instanceof LocalKeyState localState
        && !localState.canCount(parameters)) {
      cache.replaceState(localState, () -> localState.copyForOtherPeriods(clock));
      state = cache.findState(hash);
    }
    return state != null ? state : cache.addIfAbsent(newKeyState(hash, key, parameters), stateId);
  }

  /** The caller must hold no key state's lock, because an eviction acquires those locks. */
  void updateWeight(KeyState<? super LimitCheck> state) {
    if (unkeyedState == null && state.hasWeightChanged()) {
      cache.updateWeight(state);
    }
  }

  private KeyState<? super LimitCheck> newKeyState(
      long hash, String key, LimitParameters parameters) {
    if (sharedLimit == null) {
      return LocalKeyState.of(hash, parameters, clock);
    }
    return new SharedKeyState(hash, key, sharedLimit, parameters);
  }

  private @Nullable StoreScope getStoreScope() {
    return sharedLimit == null ? null : sharedLimit.getStoreScope();
  }
}
