package dev.weir.agent.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.breaker.state.BreakerId;
import dev.weir.rules.breaker.state.BreakerState;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.time.ManualClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EventLogTest {
  private final Engine engine = new Engine(new ManualClock(EngineFixture.START_MICROS));
  private final List<String> lines = new ArrayList<>();
  private final EventLog log =
      new EventLog(
          engine, event -> lines.add(event.getLevel() + " " + event.getMessage()), () -> true);

  @BeforeEach
  void addListener() {
    engine.addListener(log);
  }

  @Test
  void refusalsAreSummarizedImmediatelyAndThenOnceAMinute() {
    loadRule("key: ip, limit: 0/s");
    for (int second = 0; second < 61; second++) {
      sendCalls("a", 1000);
      log.onTick();
    }
    String suffix =
        " calls in the last minute: rate limit exceeded; its most refused key is 127.0.0.1";
    assertThat(lines)
        .containsExactly(
            "INFO Rule api refused 1000" + suffix, "INFO Rule api refused 60000" + suffix);
  }

  @Test
  void ruleWithoutRefusalsLogsNothing() {
    loadRule("limit: 5/h");
    sendCalls("a", 5);
    runTicks(100);
    assertThat(lines).isEmpty();
  }

  @Test
  void shadowRuleLogsHypotheticalBansAndRefusals() {
    loadRule("mode: shadow, key: ip, limit: {rate: 1/h, ban: 15min}");
    sendCalls("a", 2);
    log.onTick();
    assertThat(lines)
        .hasSize(2)
        .first()
        .isEqualTo("INFO Rule api would have banned 127.0.0.1 for 15min");
    assertThat(lines.get(1))
        .startsWith("INFO Rule api would have refused 1 call in the last minute: banned");
  }

  @Test
  void banLinesAreRateLimitedSeparatelyFromBreakerLines() {
    loadRule("key: 'header:k', limit: {rate: 1/h, ban: 1h}");
    IntStream.range(0, 1000).forEach(i -> sendCalls("secret-" + i, 2));
    BreakerId breakerId = new BreakerId("bank:443", "bank:443", "@bank:443");
    log.onBreakerTransition(
        "pay", breakerId, BreakerState.CLOSED, BreakerState.OPEN, "a probe failed");
    runTicks(LogRateLimiter.WINDOW_SECONDS);
    assertThat(lines)
        .filteredOn(line -> line.startsWith("INFO Rule api banned sha256:"))
        .hasSize(LogRateLimiter.MAX_LINES_PER_WINDOW);
    assertThat(lines)
        .contains(
            "WARN Breaker pay (bank:443) is open: a probe failed",
            "WARN Did not log 950 more bans in the last 10s")
        .noneMatch(line -> line.contains("secret"));
    lines.clear();
    sendCalls("another", 2);
    log.onTick();
    assertThat(lines).singleElement().asString().contains("banned");
  }

  @Test
  void refusalsAtALowRateAreCountedExactly() {
    loadRule("key: 'header:k', limit: 0/s");
    sendCalls("a", 3);
    sendCalls("b", 7);
    assertThat(getMostRefusedKeys())
        .containsExactly(
            new RefusalStats.RefusedKeyCount(formatKey("b"), 7, false),
            new RefusalStats.RefusedKeyCount(formatKey("a"), 3, false));
  }

  @Test
  void concurrentReadsLoseNoRefusal() {
    loadRule("key: 'header:k', limit: 0/s");
    CompletableFuture<Void> calls =
        CompletableFuture.runAsync(() ->
            IntStream.range(0, 300)
                .forEach(second -> {
                  sendCalls("a", 100);
                  log.onTick();
                }));
    while (!calls.isDone()) {
      assertThat(getMostRefusedKeys()).hasSizeLessThan(2);
    }
    assertThat(getMostRefusedKeys())
        .containsExactly(new RefusalStats.RefusedKeyCount(formatKey("a"), 30_000, false));
  }

  @Test
  void frequentKeyRanksFirstAmongManyDistinctKeys() {
    loadRule("key: 'header:k', limit: 0/s");
    for (int i = 1; i <= 200_000; i++) {
      sendCalls(i % 4 == 0 ? "frequent" : "key-" + i, 1);
      if (i % 10_000 == 0) {
        log.onTick();
      }
    }
    assertThat(getMostRefusedKeys()).hasSizeLessThanOrEqualTo(RefusedKeySampler.MAX_KEYS);
    assertThat(getMostRefusedKeys().get(0).key()).isEqualTo(formatKey("frequent"));
    assertThat(getMostRefusedKeys().get(0).refusals()).isBetween(45_000L, 55_000L);
    assertThat(getMostRefusedKeys().get(1).refusals()).isEqualTo(1);
  }

  @Test
  void keyExpiresAfterIdleTimeout() {
    loadRule("key: 'header:k', limit: 0/s");
    sendCalls("old", 9);
    runTicks(RefusedKeySampler.IDLE_TIMEOUT_SECONDS);
    sendCalls("new", 1);
    log.onTick();
    assertThat(getMostRefusedKeys())
        .extracting(RefusalStats.RefusedKeyCount::key)
        .containsExactly(formatKey("new"));
  }

  @Test
  void statisticsOfRemovedRuleAreDropped() {
    loadRule("key: ip, limit: 0/s");
    ActiveRule removed = engine.findRule("api");
    sendCalls("a", 1);
    engine.loadRules(EngineFixture.parseRules("rules: []"));
    log.onTick();
    assertThat(log.getRefusalStats().getMostRefusedKeys(removed, 1)).isEmpty();
  }

  @Test
  void evictionsOfKeysInUseAreLoggedImmediatelyAndThenOnceAMinute() {
    engine.loadRules(
        EngineFixture.parseRules(
            "max-keys: 1\nrules: [{name: api, inbound: /**, key: 'header:k', limit: 5/h}]"));
    sendCalls("first", 1);
    for (int second = 0; second < 61; second++) {
      sendCalls("key-" + second, 1);
      log.onTick();
    }
    runTicks(200);
    String suffix =
        " in use, which resets local limits and can lose unsent charges of shared ones: raise max-keys, which is 1";
    assertThat(lines)
        .containsExactly("WARN Evicted 1 key" + suffix, "WARN Evicted 60 keys" + suffix);
  }

  @Test
  void mostRefusedKeysRestartWhenTheModeOrTheKeyChanges() {
    loadRule("mode: shadow, key: 'header:k', limit: 0/s");
    sendCalls("a", 10);
    loadRule("key: 'header:k', limit: 0/s");
    assertThat(getMostRefusedKeys()).isEmpty();
    sendCalls("b", 3);
    loadRule("key: 'header:k', limit: 0/min");
    assertThat(getMostRefusedKeys())
        .containsExactly(new RefusalStats.RefusedKeyCount(formatKey("b"), 3, false));
    loadRule("key: ip, limit: 0/s");
    sendCalls("b", 1);
    assertThat(getMostRefusedKeys())
        .containsExactly(new RefusalStats.RefusedKeyCount("127.0.0.1", 1, false));
  }

  private void loadRule(String ruleYaml) {
    engine.loadRules(
        EngineFixture.parseRules("rules: [{name: api, inbound: /**, " + ruleYaml + "}]"));
  }

  private void sendCalls(String key, int callCount) {
    for (int i = 0; i < callCount; i++) {
      engine.admit(DecisionStage.REQUEST, FakeRequest.of("/").withHeader("k", key));
    }
  }

  private void runTicks(int seconds) {
    IntStream.range(0, seconds).forEach(i -> log.onTick());
  }

  private String formatKey(String key) {
    return engine.findRule("api").formatKey(key);
  }

  private List<RefusalStats.RefusedKeyCount> getMostRefusedKeys() {
    return log.getRefusalStats().getMostRefusedKeys(engine.findRule("api"), 100);
  }
}
