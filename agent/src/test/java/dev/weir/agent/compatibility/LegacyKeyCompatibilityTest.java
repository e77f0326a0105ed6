package dev.weir.agent.compatibility;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.agent.redis.QuotaClient;
import dev.weir.agent.redis.RedisLimitStore;
import dev.weir.agent.redis.client.LuaScript;
import dev.weir.agent.redis.client.RedisClientFixtures;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.engine.SharedStores;
import dev.weir.rules.limit.shared.LeaseManager;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.Clock;
import dev.weir.rules.time.ManualClock;
import dev.weir.rules.util.ClasspathResources;
import dev.weir.rules.util.Sha256;
import dev.weir.testing.redis.RedisCluster;
import dev.weir.testing.redis.RedisServer;
import dev.weir.testing.redis.RoutingProxy;
import dev.weir.testing.redis.RoutingProxy.ProxyKind;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Counts and bans that Weir 0.1.0 stored under a spelling that now folds are carried over. The data
 * is that of {@code 0.1.0/redis-data.txt}, moved to the addresses that 0.1.0 gives to that
 * spelling.
 */
@Timeout(120)
class LegacyKeyCompatibilityTest {
  private static final String LEGACY_KEY = "Alice@Example.com";
  private static final String CANONICAL_KEY = "alice@example.com";

  /** The limits of {@code 0.1.0/redis-rules.yaml}, all with the same key. */
  private static final String RULES =
      """
      redis: {url: 'redis://localhost', namespace: shop}
      x-key: &key {key: 'header:X-Api-Key'}
      rules:
        - {name: bucket, inbound: /bucket, <<: *key, limit: 10/h}
        - {name: leaky, inbound: /leaky, <<: *key, limit: {rate: 4/h, algorithm: leaky-bucket, queue: 2}}
        - {name: window, inbound: /window, <<: *key, limit: {rate: 100/day, algorithm: fixed-window}}
        - {name: log, inbound: /log, <<: *key, limit: {rate: 5/h, algorithm: sliding-log}}
        - {name: login, inbound: /login, <<: *key, limit: {rate: 2/h, charge: [401], ban: 2h}}
        - name: list
          inbound: /list
          <<: *key
          limit:
            - 5/h
            - {rate: 30/day, algorithm: token-bucket}
            - {rate: 20/12h, algorithm: fixed-window}
            - {rate: 8/2h, algorithm: sliding-log}
      """;

  private static final LuaScript COMMAND_SCRIPT =
      LuaScript.load(LegacyKeyCompatibilityTest.class, "execute-command.lua");

  private final ManualClock clock =
      new ManualClock(EngineFixture.START_MICROS + Clock.toMicros(Duration.ofMinutes(10)));
  private final RuleFile ruleFile = EngineFixture.parseRules(RULES);
  private RedisSettings settings;
  private RedisScriptClient client;

  @Test
  void stateIsCarriedOverOnOneServer() {
    try (RedisServer server = RedisServer.start()) {
      assertStateIsCarriedOver(server.getPort());
    }
  }

  @Test
  void stateIsCarriedOverOnACluster() {
    try (RedisCluster cluster = RedisCluster.start()) {
      assertStateIsCarriedOver(cluster.getShard(0).getPort());
    }
  }

  @ParameterizedTest
  @EnumSource
  void stateIsCarriedOverBehindAProxy(ProxyKind kind) {
    try (RoutingProxy proxy = RoutingProxy.start(kind)) {
      assertStateIsCarriedOver(proxy.getPort());
    }
  }

  private void assertStateIsCarriedOver(int port) {
    settings = RedisClientFixtures.createSettings(port, "shop");
    try (RedisScriptClient openClient = new RedisScriptClient(settings, clock::nowMicros)) {
      client = RedisClientFixtures.awaitAvailable(openClient);
      restoreCapturedData();

      assertRemainingCalls("/bucket", 4, Duration.ofMinutes(2));
      assertRemainingCalls("/leaky", 0, Duration.ofMinutes(5));
      assertRemainingCalls("/log", 2, Duration.ofMinutes(60));
      assertRemainingCalls("/list", 1, Duration.ofMinutes(2));
      assertConcurrentProcessesCarryOverOnce();
      assertBanIsCarriedOverUntilItIsReset();
    }
  }

  private void assertRemainingCalls(String path, int expectedCount, Duration expectedRetryAfter) {
    Engine engine = startProcess();
    for (int i = 0; i < expectedCount; i++) {
      assertThat(sendCall(engine, path, i == 0 ? LEGACY_KEY : CANONICAL_KEY).join())
          .as("%s, call %d", path, i)
          .isNull();
    }
    assertThat(sendCall(startProcess(), path, LEGACY_KEY).join())
        .as(path)
        .extracting(Refusal::reason, Refusal::retryAfterMicros)
        .containsExactly(Refusal.Reason.LIMIT, Clock.toMicros(expectedRetryAfter));
  }

  /** The canonical key has used 1 of its 100 permits, and the legacy spelling 37. */
  private void assertConcurrentProcessesCarryOverOnce() {
    assertThat(sendCall(startProcess(), "/window", CANONICAL_KEY).join()).isNull();
    List<Engine> engines = List.of(startProcess(), startProcess(), startProcess());

    List<CompletableFuture<Refusal>> refusals =
        IntStream.range(0, 100)
            .mapToObj(i -> sendCall(engines.get(i % 3), "/window", LEGACY_KEY))
            .toList();

    assertThat(refusals).filteredOn(refusal -> refusal.join() == null).hasSize(62);
  }

  private void assertBanIsCarriedOverUntilItIsReset() {
    for (String key : List.of(LEGACY_KEY, CANONICAL_KEY)) {
      assertThat(sendCall(startProcess(), "/login", key).join())
          .extracting(Refusal::reason, Refusal::retryAfterMicros)
          .containsExactly(Refusal.Reason.BAN, Clock.toMicros(Duration.ofMinutes(110)));
    }
    Engine engine = startProcess();
    Rule rule = engine.findRule("login").getRule();
    String prefix = "weir:1:shop:login:" + rule.limits().get(0).algorithm() + ":";
    assertThat(engine.findRule("login").formatKey(CANONICAL_KEY))
        .isEqualTo("sha256:ff8d9819fc0e12bf@" + computeDigest(prefix, CANONICAL_KEY));

    QuotaClient quotaClient = new QuotaClient(client, settings);
    quotaClient.resetQuota(quotaClient.getAddress(rule, rule.limits().get(0), CANONICAL_KEY));
    assertThat(sendCall(engine, "/login", LEGACY_KEY).join()).isNull();
  }

  private void restoreCapturedData() {
    String data = ClasspathResources.readString(getClass(), "0.1.0/redis-data.txt");
    String bucketPrefix = "weir:1:shop:bucket:token-bucket:";
    assertThat(data).contains(bucketPrefix + computeDigest(bucketPrefix, "alice"));
    for (String line : data.lines().toList()) {
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] command = RedisCompatibilityTest.parseCommand(line);
      String prefix = command[1].substring(0, command[1].lastIndexOf(':') + 1);
      if (prefix.matches("weir:1:shop:[a-z]+:[a-z-]+:")) {
        List<byte[]> arguments =
            Stream.concat(Stream.of(command[0]), Stream.of(command).skip(2))
                .map(argument -> argument.getBytes(ISO_8859_1))
                .toList();
        byte[] address = (prefix + computeDigest(prefix, LEGACY_KEY)).getBytes(ISO_8859_1);
        client.runScript(COMMAND_SCRIPT, List.of(address), arguments).join();
      }
    }
  }

  private static String computeDigest(String addressPrefix, String key) {
    byte[] digest = Sha256.computeDigest(addressPrefix + "header:x-api-key\n" + key);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(Arrays.copyOf(digest, 16));
  }

  private Engine startProcess() {
    Engine engine = new Engine(clock);
    LeaseManager leaseManager =
        EngineFixture.createLeaseManager(new RedisLimitStore(client, settings), settings, clock);
    engine.loadRules(ruleFile, new SharedStores(leaseManager, null));
    return engine;
  }

  /** Returns the call's refusal, which is null if it is admitted. */
  private static CompletableFuture<Refusal> sendCall(Engine engine, String path, String apiKey) {
    return engine
        .admitAsync(DecisionStage.REQUEST, FakeRequest.of(path).withHeader("X-Api-Key", apiKey))
        .thenApply(Admission::getRefusal);
  }
}
