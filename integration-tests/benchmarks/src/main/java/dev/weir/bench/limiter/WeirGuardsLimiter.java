package dev.weir.bench.limiter;

import dev.weir.rules.breaker.Breaker;
import dev.weir.rules.breaker.BreakerRegistry;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.EngineListener;
import dev.weir.rules.limit.KeyStateCache;
import dev.weir.rules.limit.LimitTransaction;
import dev.weir.rules.limit.Limiter;
import dev.weir.rules.model.BreakerSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.time.SystemClock;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Calls Weir's limiter and breaker directly, with no matching, key, counters or quota headers. That
 * is the same work as the {@link LocalBaselines} do.
 */
final class WeirGuardsLimiter implements LimiterUnderTest {
  private static final Call EMPTY_CALL = new Call() {};

  private final SystemClock clock = new SystemClock();
  private final Limiter limiter;
  private final @Nullable Breaker breaker;

  WeirGuardsLimiter(boolean withBreaker, WorkloadParameters workload) {
    Rule rule =
        WeirEngineLimiter.parseRules(WeirEngineLimiter.formatRulesFile("Weir", workload))
            .rules()
            .get(0);
    limiter =
        new Limiter(
            rule,
            rule.limits().get(0),
            new Limiter.LimiterContext(
                new KeyStateCache(clock, Long.MAX_VALUE),
                clock,
                TrustedProxies.NONE,
                null,
                /* quotaHeadersEnabled= */ false),
            List.of());
    breaker =
        withBreaker
            ? new BreakerRegistry("api", BreakerSettings.DEFAULTS, clock, new EngineListener() {})
                .getDefaultBreaker()
            : null;
  }

  @Override
  public Predicate<String> newAdmissionPredicate() {
    return breaker == null
        ? key -> tryChargeLimit(clock.nowMicros())
        : key -> tryPassBreakerAndLimit(breaker, clock.nowMicros());
  }

  private boolean tryChargeLimit(long nowMicros) {
    LimitTransaction transaction = new LimitTransaction();
    transaction.addCheck(limiter, "", EMPTY_CALL);
    return transaction.tryCommit(nowMicros, () -> false, /* hasNonLimitGuards= */ false)
        == LimitTransaction.Result.ADMITTED;
  }

  private boolean tryPassBreakerAndLimit(Breaker breaker, long nowMicros) {
    long permitId = breaker.tryAcquirePermit(nowMicros);
    boolean admitted = permitId != Breaker.REFUSED && tryChargeLimit(nowMicros);
    breaker.onResponse(permitId, nowMicros, 200, null);
    return admitted;
  }

  @Override
  public void close() {
    clock.close();
  }
}
