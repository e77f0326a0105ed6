package dev.weir.agent.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.limit.LimitContract;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisLimitTest extends LimitContract {
  @RegisterExtension static final RedisStoreBackend REDIS = new RedisStoreBackend();

  private long redisClockOffsetMicros;

  @BeforeEach
  void resetRedis() {
    REDIS.reset(() -> clock.nowMicros() + redisClockOffsetMicros);
  }

  @Override
  protected EngineFixture newProcess() {
    return new EngineFixture(clock, REDIS);
  }

  private List<String> findStoredKeys() {
    return REDIS.getServer().findKeys("weir:1:test:api:*");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{rate: 7/3s, burst: 4}",
        "{rate: 3/s, wait: 450ms, cost: {/big: 2}}",
        "{rate: 7/2s, algorithm: leaky-bucket, queue: 3, cost: {/big: 2}}",
        "{rate: 9/1700ms, algorithm: fixed-window, cost: {/big: 3}}",
        "{rate: 23/5s, algorithm: sliding-log, cost: {/big: 3}}",
        "{rate: 5/2s, algorithm: sliding-log, charge: [401], ban: 3s}",
        "[3/s, {rate: 20/10s, algorithm: fixed-window}, {rate: 9/4s, algorithm: sliding-log}]"
      })
  void luaAndJavaAlgorithmsAgreeOnARandomTimeline(String limit) {
    EngineFixture local = new EngineFixture(clock, null).withRule("key: ip, limit: " + limit);
    EngineFixture shared = newProcess().withRule("key: ip, limit: " + limit);
    List<CompletableFuture<List<String>>> actualAndExpectedPairs = new ArrayList<>();
    Random random = new Random(limit.hashCode());
    for (int step = 0; step < (limit.contains("burst") ? 10_000 : 2_000); step++) {
      clock.advanceTo(clock.nowMicros() + random.nextLong(step % 100 == 0 ? 8_000_000 : 350_000));
      FakeRequest request = FakeRequest.of(random.nextInt(4) == 0 ? "/big" : "/");
      int status = random.nextBoolean() ? 401 : 200;
      CompletableFuture<String> expected =
          admitAndDescribe(local, request, status, limit.startsWith("["));
      CompletableFuture<String> actual =
          admitAndDescribe(shared, request, status, limit.startsWith("["));
      clock.advanceTo(clock.nowMicros());
      assertThat(actual.isDone()).as("step %d", step).isEqualTo(expected.isDone());
      actualAndExpectedPairs.add(actual.thenCombine(expected, List::of));
    }
    clock.advance(Duration.ofMinutes(1));
    assertThat(
            actualAndExpectedPairs.stream()
                .map(CompletableFuture::join)
                .filter(pair -> !pair.get(0).equals(pair.get(1)))
                .limit(3))
        .isEmpty();
  }

  /**
   * Describes the decision on {@code request}. With multiple limits, a cached refusal of one limit
   * skips the others, so its quota headers and retry delay are not compared.
   */
  private CompletableFuture<String> admitAndDescribe(
      EngineFixture fixture, FakeRequest request, int status, boolean hasMultipleLimits) {
    return fixture
        .admitAsync(request)
        .thenApply(admission -> {
          StringBuilder description = new StringBuilder("at " + clock.nowMicros());
          if (hasMultipleLimits && admission.getRefusal() != null) {
            return description + " refused";
          }
          admission.writeQuotaHeaders(
              (name, value) -> description.append(' ').append(value.replaceAll(";[tw]=\\d+", "")));
          admission.complete(CallOutcome.responded(status, null));
          return description
              + (admission.getRefusal() == null
                  ? ""
                  : " "
                      + admission.getRefusal().reason()
                      + " "
                      + admission.getRefusal().retryAfterMicros());
        });
  }

  @Test
  void twoProcessesOnOneSlidingLogCountEveryCallOfOneInstant() {
    List<EngineFixture> processes =
        Stream.generate(() -> newProcess().withLimit("{rate: 5/min, algorithm: sliding-log}"))
            .limit(2)
            .toList();
    assertThat(IntStream.range(0, 20).mapToLong(i -> processes.get(i % 2).countAdmitted(1)).sum())
        .isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void permitsReleasedAfterTheirHoldExpiresAreRefunded(String algorithm) {
    String limit = "{rate: 1500/300d, algorithm: " + algorithm + "}";
    EngineFixture delayedProcess = newProcess().withLimit(limit);
    delayedProcess.countAdmitted(700);
    delayedProcess.store.delayMicros = () -> 3 * Clock.MICROS_PER_SECOND;
    clock.advance(Duration.ofSeconds(8));
    assertThat(newProcess().withLimit(limit).countAdmitted(900)).isEqualTo(800);
  }

  @Test
  void processesOnDifferentRatesShareCountsOnlyUnderTheSameAlgorithm() {
    EngineFixture oldRulesProcess = newProcess().withLimit("4/h");
    assertThat(oldRulesProcess.countAdmitted(3)).isEqualTo(3);
    assertThat(newProcess().withLimit("2/h").countAdmitted(3)).isZero();
    assertThat(newProcess().withLimit("{rate: 4/h, algorithm: sliding-log}").countAdmitted(9))
        .isEqualTo(4);
    assertThat(oldRulesProcess.countAdmitted(3)).isEqualTo(1);
  }

  @Test
  void aLimitWithItsOwnNamespaceIsSharedAcrossServices() {
    List<Long> admitted =
        Stream.of("shop", "billing")
            .map(serviceName -> {
              EngineFixture fixture = newProcess();
              fixture.loadRules(
                  "rules: [{name: api, inbound: /**, limit: {rate: 3/h, namespace: vendor}}, {name: "
                      + serviceName
                      + ", inbound: /**, limit: 2/h}]");
              return fixture.countAdmitted(5);
            })
            .toList();
    assertThat(admitted).containsExactly(2L, 1L);
    assertThat(REDIS.getServer().findKeys("weir:1:vendor:api:*")).hasSize(1);
  }

  @Test
  void settingRedisClockBackDoesNotStopTheRefill() {
    EngineFixture fixture = newProcess().withLimit("1/s");
    fixture.sendRequest();
    redisClockOffsetMicros = -3_600 * Clock.MICROS_PER_SECOND;
    assertThat(fixture.sendRequest().status()).isEqualTo(429);
    advanceToSecond(1.1);
    assertThat(fixture.collectStatuses(2)).containsExactly(200, 429);
  }

  @Test
  void aClientAtExactlyItsLimitIsNeverBanned() {
    EngineFixture fixture =
        newProcess().withRule("key: ip, limit: {rate: 500/s, algorithm: sliding-log, ban: 1h}");
    for (int call = 0; call < 1_200; call++) {
      advanceToSecond(call * 0.002);
      assertThat(fixture.sendRequest().status()).isEqualTo(200);
    }
  }

  @Test
  void aRefundNeverGivesTwoCallsTheSameDepartureTime() {
    EngineFixture fixture = newProcess();
    fixture.loadRules(
        "rules: [{name: leaky, inbound: /**, limit: {rate: 1/s, algorithm: leaky-bucket, queue: 9}}, {name: once, inbound: /once, limit: 1/h}]");
    List<Long> departureTimesMicros = new ArrayList<>();
    List<CompletableFuture<Void>> calls = new ArrayList<>();
    for (String path : List.of("/once", "/once", "/a", "/a")) {
      calls.add(
          fixture
              .admitAsync(FakeRequest.of(path))
              .thenAccept(admission ->
                  departureTimesMicros.add(
                      admission.getRefusal() == null ? clock.nowMicros() : 0)));
      if (calls.size() == 3) {
        advanceToSecond(0.001);
      }
    }
    advanceToSecond(10);
    assertThat(departureTimesMicros).hasSize(4).doesNotHaveDuplicates();
  }

  @Test
  void aBanPersistsDuringAnOutage() {
    EngineFixture fixture = newProcess().withRule("key: ip, limit: {rate: 1/s, ban: 1h}");
    fixture.collectStatuses(2);
    fixture.store.available = false;
    advanceToSecond(600);
    assertThat(fixture.sendRequest().getRetryAfterSeconds()).isEqualTo(3_000);
  }

  @Test
  void aSlidingLogKeepsNoMoreEntriesThanItsCount() {
    EngineFixture fixture = newProcess().withLimit("{rate: 10/s, algorithm: sliding-log}");
    for (int call = 0; call < 500; call++) {
      clock.advance(Duration.ofMillis(130));
      fixture.sendRequest();
    }
    assertThat((Long) REDIS.getServer().execute("HLEN", findStoredKeys().get(0)))
        .isBetween(8L, 11L);
  }

  /** Every later version must read the stored data, so this pins the key and the record's bytes. */
  @Test
  void keysAreHashedVersionedAndExpiring() {
    newProcess()
        .withRule("key: header:X-Api-Key, limit: 3/h")
        .sendRequest(FakeRequest.of("/").withHeader("X-Api-Key", "s3cret"), 200);
    assertThat(findStoredKeys())
        .containsExactly("weir:1:test:api:token-bucket:oQiT_y9oo_MvofpeLe6U-Q");
    assertThat((Long) REDIS.getServer().execute("PTTL", findStoredKeys().get(0)))
        .isBetween(1_100_000L, 1_204_000L);
    assertThat(
            REDIS
                .getServer()
                .execute(
                    "EVAL",
                    "return {struct.unpack('<ddddddI4I6I3I3', redis.call('HGET', KEYS[1], 'only'))}",
                    "1",
                    findStoredKeys().get(0)))
        .isEqualTo(
            List.of(
                3_600_000_000L, // period
                EngineFixture.START_MICROS, // time
                0L, // clock offset
                0L, // end of the ban
                3_600_000_000L, // debt
                3L, // burst
                1_798_849_204L, // expiry, in seconds
                0L, // sliding log: head index
                0L, // sliding log: entry count
                0L, // sliding log: unswept count
                65L)); // the offset after the 64-byte record
  }

  @Test
  void aQuotaCanBeReadWithoutSpendingItAndBeReset() {
    EngineFixture fixture = newProcess().withRule("key: ip, limit: {rate: 2/h, ban: 2h}");
    Rule rule = fixture.engine.getRuleFile().rules().get(0);
    QuotaClient quotaClient = new QuotaClient(REDIS.getClient(), REDIS.getSettings());
    Limit limit = rule.limits().get(0);
    LimitParameters parameters = LimitParameters.of(limit, limit.rate());
    fixture.sendRequest();
    assertThat(quotaClient.readQuota(rule, limit, parameters, "127.0.0.1"))
        .isEqualTo(new QuotaClient.QuotaStatus(1, Duration.ofMinutes(30), Duration.ZERO));
    assertThat(fixture.collectStatuses(2)).containsExactly(200, 429);
    assertThat(quotaClient.readQuota(rule, limit, parameters, "127.0.0.1").remainingBan())
        .isEqualTo(Duration.ofHours(2));
    quotaClient.resetQuota(quotaClient.getAddress(rule, limit, "127.0.0.1"));
    advanceToSecond(1);
    assertThat(fixture.collectStatuses(2)).containsOnly(200);
  }
}
