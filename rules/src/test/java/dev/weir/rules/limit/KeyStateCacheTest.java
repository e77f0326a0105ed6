package dev.weir.rules.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.limit.local.InMemoryStoreBackend;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.time.ManualClock;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyStateCacheTest {
  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final EngineFixture process = new EngineFixture(clock, null);

  private static FakeRequest newRequest(Object key) {
    return FakeRequest.of("/").withHeader("K", key.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void manyDistinctKeysNeitherEvictARefusedKeyNorBlockANewOne(String algorithm) {
    process.loadRules(
        "max-keys: 1000\nrules: [{name: api, inbound: /**, key: header:K, limit: {rate: 2/h, algorithm: "
            + algorithm
            + "}}]");
    process.collectStatuses(newRequest("exhausted"), 2);
    for (int key = 0; key < 50_000; key++) {
      clock.advanceTo(clock.nowMicros() + 50);
      assertThat(process.admit(newRequest(key)).getRefusal()).isNull();
      if (key % 100 == 0) {
        assertThat(process.sendRequest(newRequest("exhausted"), 200).status()).isEqualTo(429);
      }
    }
    assertThat(process.engine.getKeyCacheStats())
        .isEqualTo(new KeyStateCache.CacheStats(1000, 1000, 1, 49_001, 49_001));
    assertThat(process.collectStatuses(newRequest("new"), 3)).containsExactly(200, 200, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void aKeyFloodOnOneLimitResetsNoKeyInTheReservedCapacityOfAnother(String algorithm) {
    String rules =
        "max-keys: 1000\nrules: [{name: flood, inbound: /flood, key: header:K, limit: 1/day}, {name: api, inbound: /, key: header:K, limit: {rate: 5/day, algorithm: "
            + algorithm
            + "}}]";
    int admittedCount = 0;
    for (int round = 0; round < 10; round++) {
      process.loadRules(rules);
      for (int key = 0; key < 166; key++) {
        admittedCount += process.admit(newRequest(key)).getRefusal() == null ? 1 : 0;
      }
      for (int key = 0; key < 5_000; key++) {
        FakeRequest request = FakeRequest.of("/flood").withHeader("K", round + "-" + key);
        assertThat(process.admit(request).getRefusal()).isNull();
      }
    }
    assertThat(admittedCount).isEqualTo(166 * 5);
  }

  /**
   * Returns rules with the limit {@code 2/day} on {@code /}, and {@code floodLimit} on {@code
   * /flood}.
   */
  private static String createFloodRules(String floodLimit) {
    return "rules:\n- {name: api, inbound: /, key: header:K, limit: 2/day}\n- {name: flood, inbound: /flood, key: header:K, limit: "
        + floodLimit
        + "}\n";
  }

  /** Asserts that {@code keyCount} keys with one call each keep their usage through a flood. */
  private void assertFloodResetsNoKey(
      Engine engine, int keyCount, int floodKeyCount, int callsPerFloodKey) {
    assertThat(countAdmitted(engine, keyCount, 1)).isEqualTo(keyCount);
    for (int call = 0; call < floodKeyCount * callsPerFloodKey; call++) {
      clock.advanceTo(clock.nowMicros() + 1);
      FakeRequest request = FakeRequest.of("/flood").withHeader("K", "" + call / callsPerFloodKey);
      assertThat(engine.admit(DecisionStage.REQUEST, request).getRefusal()).isNull();
    }
    assertThat(countAdmitted(engine, keyCount, 2)).isEqualTo(keyCount);
  }

  @ParameterizedTest
  @CsvSource({"50, 400", "15, 1000", "2, 5000"})
  void longSlidingLogsResetNoKeyInTheReservedCapacityOfAnotherLimit(int logCount, int logLength) {
    process.loadRules(
        "max-keys: 1000\n"
            + createFloodRules("{rate: " + logLength + "/h, algorithm: sliding-log}"));
    assertFloodResetsNoKey(process.engine, 166, logCount, logLength);
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void aHeapBoundReservesCapacityInBytes(String algorithm) {
    // 500 fixed windows of 168 bytes fill the reserved capacity of one of two limits.
    Engine engine = new Engine(clock, 500 * 168 * 2 * 3);
    engine.loadRules(
        EngineFixture.parseRules(createFloodRules("{rate: 1/day, algorithm: " + algorithm + "}")));
    assertFloodResetsNoKey(engine, 500, 20_000, 1);
    assertThat(engine.getKeyCacheStats().usedFraction()).isLessThanOrEqualTo(1);
  }

  @Test
  void aRemovedLimitHasNoReservedCapacity() {
    String rules = "max-keys: 1000\n" + createFloodRules("1/day");
    process.loadRules(
        rules + "- {name: removed, inbound: /removed, key: header:K, limit: [9/h, 9/day]}");
    process.admit(FakeRequest.of("/removed").withHeader("K", "a"));
    process.loadRules(rules);
    assertFloodResetsNoKey(process.engine, 166, 12_000, 1);
  }

  @Test
  void manyDistinctKeysCannotResetALimitWithoutAKey() {
    process.loadRules(
        "max-keys: 1000\nrules: [{name: all, inbound: /**, limit: 5000/day}, {name: each, inbound: /**, key: header:K, limit: 1/day}]");
    assertThat(
            IntStream.range(0, 20_000)
                .filter(key -> process.admit(newRequest(key)).getRefusal() == null))
        .hasSize(5_000);
  }

  @Test
  void keysThatHaveRefilledAreEvictedBeforeExhaustedKeys() {
    process.loadRules(
        "max-keys: 20000\nrules: [{name: slow, inbound: /, key: header:K, limit: 1/365d}, {name: fast, inbound: /fast, key: header:K, limit: 1/s}]");
    IntStream.range(0, 5_000).forEach(key -> process.admit(newRequest(key)));
    for (int key = 0; key < 100_000; key++) {
      clock.advanceTo(clock.nowMicros() + 10_000);
      process.admit(FakeRequest.of("/fast").withHeader("K", "" + key));
    }
    assertThat(
            IntStream.range(0, 5_000)
                .filter(key -> process.admit(newRequest(key)).getRefusal() == null))
        .hasSizeLessThan(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void aKeyThatHasRefilledOnlyUnderItsLatestPeriodIsRetained(String algorithm) {
    process.loadRules(
        "max-keys: 1000\nrules: [{name: api, inbound: /**, key: header:K, limit: {rate: 5/day, overrides-by: query:plan, overrides: {fast: 10/s}, algorithm: "
            + algorithm
            + "}}]");
    process.collectStatuses(FakeRequest.of("/?plan=fast").withHeader("K", "exhausted"), 5);
    for (int key = 0; key < 5_000; key++) {
      clock.advanceTo(clock.nowMicros() + 1_000);
      process.admit(newRequest(key));
    }
    assertThat(process.sendRequest(newRequest("exhausted"), 200).status()).isEqualTo(429);
  }

  @Test
  void aLongSlidingLogCountsAsSeveralKeys() {
    process.loadRules(
        "max-keys: 1000\nrules: [{name: api, inbound: /**, key: header:K, limit: {rate: 500/h, algorithm: sliding-log}}]");
    for (int call = 0; call < 20_000; call++) {
      clock.advanceTo(clock.nowMicros() + 1);
      process.admit(newRequest(call / 400));
    }
    assertThat(process.engine.getKeyCacheStats().keyCount()).isBetween(5, 10);
  }

  @Test
  @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aCallWithMoreLimitsThanTheCacheCapacityIsStillDecided() {
    process.loadRules(
        "max-keys: 1\nrules: [{name: api, inbound: /**, key: header:K, limit: [5/s, 9/h]}]");
    assertThat(process.sendRequest(newRequest("a"), 200).status()).isEqualTo(200);
  }

  @Test
  void loweringMaxKeysShrinksTheCache() {
    process.withRule("key: header:K, limit: 1/h");
    IntStream.range(0, 5_000).forEach(key -> process.admit(newRequest(key)));
    process.loadRules("max-keys: 1000\nrules: []");
    assertThat(process.engine.getKeyCacheStats().keyCount()).isEqualTo(1000);
  }

  /** Returns an engine with the key state bound of a JVM that has {@code heapMegabytes}. */
  private Engine newEngine(long heapMegabytes, String settings, String limit) {
    Engine engine = new Engine(clock, KeyStateCache.computeDefaultMaxBytes(heapMegabytes << 20));
    loadRules(engine, settings, limit);
    return engine;
  }

  private static void loadRules(Engine engine, String settings, String limit) {
    engine.loadRules(
        EngineFixture.parseRules(
            settings
                + "\nrules: [{name: api, inbound: /**, key: header:K, limit: "
                + limit
                + "}]"));
  }

  /** Sends {@code roundCount} calls for each key in turn, and returns how many were admitted. */
  private int countAdmitted(Engine engine, int keyCount, int roundCount) {
    FakeRequest[] requests =
        IntStream.range(0, keyCount)
            .mapToObj(KeyStateCacheTest::newRequest)
            .toArray(FakeRequest[]::new);
    int admittedCount = 0;
    for (int round = 0; round < roundCount; round++) {
      clock.advanceTo(clock.nowMicros() + 1);
      for (FakeRequest request : requests) {
        admittedCount += engine.admit(DecisionStage.REQUEST, request).getRefusal() == null ? 1 : 0;
      }
    }
    return admittedCount;
  }

  @Test
  void twoThousandLongSlidingLogsAreExactOnAHeapOf384Megabytes() {
    Engine engine = newEngine(384, "", "{rate: 1000/h, algorithm: sliding-log}");
    assertThat(countAdmitted(engine, 2_000, 1_100)).isEqualTo(2_000_000);
    assertThat(engine.getKeyCacheStats().evictionCount()).isZero();
  }

  @Test
  void maxKeysReplacesTheHeapBoundUntilItIsRemoved() {
    Engine engine = newEngine(1, "max-keys: 5000", "1/h");
    assertThat(countAdmitted(engine, 5_000, 2)).isEqualTo(5_000);
    loadRules(engine, "", "1/h");
    assertThat(engine.getKeyCacheStats())
        .returns(655, KeyStateCache.CacheStats::keyCount)
        .returns(655, KeyStateCache.CacheStats::maxKeys);
  }

  @Test
  void evictionOfARefilledKeyIsNotCountedAsInUse() {
    process.loadRules("max-keys: 1\nrules: [{name: api, inbound: /**, key: header:K, limit: 1/s}]");
    process.admit(newRequest("a"));
    clock.advance(Duration.ofSeconds(1));
    process.admit(newRequest("b"));
    assertThat(process.engine.getKeyCacheStats())
        .isEqualTo(new KeyStateCache.CacheStats(1, 1, 1, 1, 0));
    process.admit(newRequest("c"));
    assertThat(process.engine.getKeyCacheStats())
        .isEqualTo(new KeyStateCache.CacheStats(1, 1, 1, 2, 1));
  }

  @Test
  void evictionOfASharedKeyIsCountedAsInUseOnlyWhileTheStoreIsUnavailable() {
    EngineFixture sharing = new EngineFixture(clock, new InMemoryStoreBackend(clock));
    sharing.loadRules("max-keys: 4\nrules: [{name: api, inbound: /**, key: header:K, limit: 1/h}]");
    sharing.sendRequest(newRequest("a"), 200);
    sharing.sendRequest(newRequest("b"), 200);
    assertThat(sharing.sendRequest(newRequest("a"), 200).status()).isEqualTo(429);
    assertThat(sharing.engine.getKeyCacheStats())
        .returns(2L, KeyStateCache.CacheStats::evictionCount)
        .returns(0L, KeyStateCache.CacheStats::inUseEvictionCount);
    sharing.store.available = false;
    sharing.sendRequest(newRequest("c"), 200);
    assertThat(sharing.engine.getKeyCacheStats().inUseEvictionCount()).isEqualTo(1);
  }

  @Test
  void evictionOfASharedKeyWithAnUnsentOutageChargeIsCountedAsInUse() {
    EngineFixture sharing = new EngineFixture(clock, new InMemoryStoreBackend(clock));
    sharing.loadRules("max-keys: 4\nrules: [{name: api, inbound: /**, key: header:K, limit: 1/h}]");
    sharing.store.available = false;
    sharing.sendRequest(newRequest("a"), 200);
    sharing.store.available = true;
    sharing.sendRequest(newRequest("b"), 200);
    assertThat(sharing.engine.getKeyCacheStats().inUseEvictionCount()).isEqualTo(1);
  }
}
