package dev.weir.rules.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.limit.LimitTransaction.Result;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.time.ManualClock;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The locking protocol: concurrent transactions, and evictions between a lookup and its lock. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitTransactionTest {
  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final KeyStateCache cache = new KeyStateCache(clock, Long.MAX_VALUE);

  /** A limiter that is created earlier is locked earlier. */
  private Limiter newLimiter(String limit) {
    Rule rule =
        EngineFixture.parseRules(
                "rules: [{name: api, inbound: /**, key: ip, limit: " + limit + "}]")
            .rules()
            .get(0);
    Limiter.LimiterContext context =
        new Limiter.LimiterContext(cache, clock, TrustedProxies.NONE, null, true);
    return new Limiter(rule, rule.limits().get(0), context, List.of());
  }

  private static LimitTransaction newTransaction(Limiter... limiters) {
    LimitTransaction transaction = new LimitTransaction();
    for (Limiter limiter : limiters) {
      transaction.addCheck(limiter, "key", FakeRequest.of("/"));
    }
    return transaction;
  }

  private Result tryCommit(LimitTransaction transaction) {
    return transaction.tryCommit(clock.nowMicros(), () -> true, false);
  }

  @Test
  void aChargeIsNotLostWhenTheKeyStateIsEvictedAfterItsLookup() {
    Limiter limiter = newLimiter("1/h");
    LimitTransaction transaction = newTransaction(limiter);
    cache.setMaxKeys(0);
    cache.setMaxKeys(10);
    assertThat(tryCommit(transaction)).isEqualTo(Result.ADMITTED);
    assertThat(tryCommit(newTransaction(limiter))).isEqualTo(Result.REFUSED);
  }

  @Test
  void aRetryAfterAnEvictionStillReportsANewBan() {
    Limiter banningLimiter = newLimiter("{rate: 1/h, ban: 2h}");
    Limiter unusedLimiter = newLimiter("5/h");
    assertThat(tryCommit(newTransaction(banningLimiter))).isEqualTo(Result.ADMITTED);
    LimitTransaction transaction = newTransaction(banningLimiter, unusedLimiter);
    // The eviction cursor is at the second state, which is unused and so is evicted first.
    cache.setMaxKeys(1);
    cache.setMaxKeys(10);
    assertThat(tryCommit(transaction)).isEqualTo(Result.REFUSED);
    assertThat(transaction.getStrictestCheck().getDecision()).isEqualTo(LimitDecision.NEWLY_BANNED);
    assertThat(cache.getStats())
        .returns(2, KeyStateCache.CacheStats::keyCount)
        .returns(1L, KeyStateCache.CacheStats::evictionCount);

    LimitTransaction next = newTransaction(banningLimiter);
    assertThat(tryCommit(next)).isEqualTo(Result.REFUSED);
    assertThat(next.getStrictestCheck().getDecision()).isEqualTo(LimitDecision.BANNED);
  }

  @Test
  void aCallMayMatchThousandsOfLimits() {
    Limiter[] limiters =
        IntStream.range(0, 5_000).mapToObj(i -> newLimiter("1/h")).toArray(Limiter[]::new);
    assertThat(tryCommit(newTransaction(limiters))).isEqualTo(Result.ADMITTED);
    assertThat(tryCommit(newTransaction(limiters))).isEqualTo(Result.REFUSED);
  }

  @Test
  void concurrentTransactionsChargeAllLimitsOrNoneAndDoNotDeadlock() throws Exception {
    Limiter wide = newLimiter("50000/h");
    Limiter narrow = newLimiter("20000/h");
    Callable<Long> countAdmitted =
        () ->
            IntStream.range(0, 10_000)
                .mapToObj(
                    i -> i % 2 == 0 ? newTransaction(wide, narrow) : newTransaction(narrow, wide))
                .filter(transaction -> tryCommit(transaction) == Result.ADMITTED)
                .count();
    long admittedCount = 0;
    ExecutorService executor = Executors.newFixedThreadPool(4);
    try {
      for (Future<Long> count : executor.invokeAll(Collections.nCopies(4, countAdmitted))) {
        admittedCount += count.get();
      }
    } finally {
      executor.shutdownNow();
    }
    assertThat(admittedCount).isEqualTo(20_000);
    LimitTransaction last = newTransaction(wide);
    assertThat(tryCommit(last)).isEqualTo(Result.ADMITTED);
    assertThat(last.getFirstCheck().getRemainingPermits()).isEqualTo(29_999);
  }
}
