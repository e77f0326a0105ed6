package dev.weir.agent.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weir.agent.redis.BanFinder.Ban;
import dev.weir.agent.redis.QuotaClient.QuotaStatus;
import dev.weir.agent.redis.client.RedisClientFixtures;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.engine.SharedStores;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.match.MaskedKey;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.ManualClock;
import dev.weir.rules.util.ValueDigest;
import dev.weir.testing.redis.RedisCluster;
import dev.weir.testing.redis.RedisServer;
import dev.weir.testing.redis.RoutingProxy;
import dev.weir.testing.redis.RoutingProxy.ProxyKind;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code bans} and {@code quota --unban} do in Redis. */
@Timeout(120)
class RedisBanCommandsTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final Engine engine = new Engine(clock);
  private RedisSettings settings;
  private RedisScriptClient client;
  private QuotaClient quotaClient;
  private Rule rule;

  @AfterEach
  void disconnect() {
    client.close();
    REDIS.execute("ACL", "SETUSER", "default", "+scan");
    REDIS.execute("FLUSHALL");
  }

  @Test
  void bansAreFoundAmongManyOtherKeys() {
    REDIS.execute("EVAL", "for i = 1, 5000 do redis.call('SET', 'other:' .. i, i) end", "0");
    assertBansAreListedAndLifted(REDIS.getPort(), List.of(REDIS));
  }

  @Test
  void bansAreFoundOnEveryShardOfACluster() {
    try (RedisCluster cluster = RedisCluster.start()) {
      assertBansAreListedAndLifted(cluster.getShard(0).getPort(), cluster.getShards());
    }
  }

  @ParameterizedTest
  @EnumSource
  void bansAreFoundOnEveryServerBehindAProxy(ProxyKind kind) {
    try (RoutingProxy proxy = RoutingProxy.start(kind)) {
      assertBansAreListedAndLifted(proxy.getPort(), proxy.getServers());
    }
  }

  private void assertBansAreListedAndLifted(int port, List<RedisServer> servers) {
    startProcess(port, "key: 'header:Key', limit: {rate: 1/h, ban: 2h}");
    List<String> keys = IntStream.range(0, 30).mapToObj(i -> "key-" + i).toList();
    keys.forEach(key -> assertThat(countAdmitted(key, 2)).isEqualTo(1));
    assertThat(countAdmitted("not-banned", 1)).isEqualTo(1);

    assertThat(awaitLabelledBans())
        .extracting(Ban::key)
        .containsExactlyInAnyOrderElementsOf(
            keys.stream().map(engine.getRules().getFirst()::formatKey).toList());

    keys.stream().skip(1).forEach(this::liftBans);
    assertThat(findBans()).hasSize(1);
    assertThat(countAdmitted("key-0", 1)).isZero();
    assertThat(countAdmitted("key-1", 2)).isEqualTo(1);
    assertThat(servers).allMatch(server -> server.getCommandCount("scan") > 0);
    assertThat(servers).allMatch(server -> server.getCommandCount("keys") == 0);
  }

  /** Limits of one algorithm share a hash, so a careless deletion would refund the other. */
  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-log"})
  void liftingABanClearsOnlyTheLimitThatCausedIt(String algorithm) {
    startProcess(
        REDIS.getPort(),
        "key: 'header:Key', limit: [{rate: 3/h, ban: 2h, algorithm: %1$s}, {rate: 5/day, algorithm: %1$s}, 9/month]"
            .formatted(algorithm));
    assertThat(countAdmitted("ann", 4)).isEqualTo(3);

    liftBans("ann");

    assertThat(rule.limits())
        .extracting(limit -> peekQuota(limit, "ann").remaining())
        .containsExactly(3L, 2L, 6L);
    assertThat(countAdmitted("ann", 4)).isEqualTo(2);
    assertThat(findBans()).isEmpty();
  }

  @Test
  void liftingABanByAMonthlyLimitRefundsNothing() {
    startProcess(REDIS.getPort(), "key: 'header:Key', limit: {rate: 2/month, ban: 2h}");
    assertThat(countAdmitted("ann", 3)).isEqualTo(2);
    Limit limit = rule.limits().getFirst();
    assertThat(peekQuota(limit, "ann").remainingBan()).isEqualTo(Duration.ofHours(2));

    liftBans("ann");

    assertThat(peekQuota(limit, "ann").remainingBan()).isZero();
    assertThat(peekQuota(limit, "ann").remaining()).isZero();
  }

  @Test
  void endedBanIsNotListed() {
    startProcess(REDIS.getPort(), "key: 'header:Key', limit: {rate: 1/day, ban: 1h}");
    countAdmitted("ann", 2);
    assertThat(findBans()).hasSize(1);

    clock.advance(Duration.ofMinutes(61));

    assertThat(findBans()).isEmpty();
  }

  @Test
  void addressIsMaskedInRedis() {
    startProcess(REDIS.getPort(), "key: ip, limit: {rate: 1/h, ban: 2h}");
    countAdmitted("", 2);
    assertThat(awaitLabelledBans().getFirst().key())
        .startsWith(ValueDigest.of("127.0.0.1").toMask() + "@");
  }

  @Test
  void addressIsListedUnderShowKeys() {
    startProcess(REDIS.getPort(), "key: ip, show-keys: true, limit: {rate: 1/h, ban: 2h}");
    countAdmitted("", 2);
    assertThat(awaitLabelledBans()).extracting(Ban::key).containsExactly("127.0.0.1");
  }

  @Test
  void banWithNoLabelIsListedByItsDigest() {
    startProcess(REDIS.getPort(), "key: 'header:Key', limit: {rate: 1/h, ban: 2h}");
    countAdmitted("ann", 2);
    awaitLabelledBans();
    String address = quotaClient.getAddress(rule, rule.limits().getFirst(), "ann");
    REDIS.execute("HDEL", address, "#label");

    assertThat(MaskedKey.parse(findBans().getFirst().key()).storeDigests())
        .containsExactly(address.substring(address.lastIndexOf(':') + 1));
  }

  /** The expired hold makes the script append to the log, which it then reads. */
  @Test
  void peekChangesNothing() {
    startProcess(
        REDIS.getPort(),
        "key: 'header:Key', limit: {rate: 2/h, algorithm: sliding-log, charge: [401]}");
    assertThat(admit("ann").getRefusal()).isNull();
    clock.advance(Duration.ofMinutes(5));
    Limit limit = rule.limits().getFirst();
    String address = quotaClient.getAddress(rule, limit, "ann");
    Object fields = REDIS.execute("HGETALL", address);

    assertThat(peekQuota(limit, "ann").remaining()).isEqualTo(1);
    assertThat(REDIS.execute("HGETALL", address)).isEqualTo(fields);
  }

  @Test
  void forbiddenScanIsAnError() {
    startProcess(REDIS.getPort(), "key: ip, limit: {rate: 1/h, ban: 2h}");
    REDIS.execute("ACL", "SETUSER", "default", "-scan");
    assertThatThrownBy(this::findBans).hasMessageContaining("+scan");
  }

  private void startProcess(int port, String ruleEntries) {
    settings = RedisClientFixtures.createSettings(port, "shop");
    client = RedisClientFixtures.awaitAvailable(new RedisScriptClient(settings, clock::nowMicros));
    quotaClient = new QuotaClient(client, settings);
    engine.loadRules(
        EngineFixture.parseRules(
            "redis: {url: 'redis://localhost', namespace: shop}\nrules: [{name: api, inbound: /**, "
                + ruleEntries
                + "}]"),
        new SharedStores(
            EngineFixture.createLeaseManager(
                new RedisLimitStore(client, settings), settings, clock),
            null));
    rule = engine.getRuleFile().rules().getFirst();
  }

  private Admission admit(String key) {
    return engine
        .admitAsync(DecisionStage.REQUEST, FakeRequest.of("/").withHeader("Key", key))
        .join();
  }

  private long countAdmitted(String key, int callCount) {
    return Stream.generate(() -> admit(key))
        .limit(callCount)
        .filter(admission -> admission.getRefusal() == null)
        .count();
  }

  /** Also lets the process's cached refusal expire. */
  private void liftBans(String key) {
    rule.limits().forEach(limit -> quotaClient.liftBans(quotaClient.getAddress(rule, limit, key)));
    clock.advance(Duration.ofSeconds(1));
  }

  private QuotaStatus peekQuota(Limit limit, String key) {
    return quotaClient.peekQuota(
        rule,
        limit,
        LimitParameters.of(limit, limit.rate()),
        quotaClient.getAddress(rule, limit, key));
  }

  private List<Ban> findBans() {
    return new BanFinder(client, settings).findBans(List.of(rule));
  }

  private List<Ban> awaitLabelledBans() {
    return await()
        .pollDelay(Duration.ZERO)
        .until(
            this::findBans, bans -> bans.stream().noneMatch(ban -> ban.key().contains("unknown")));
  }
}
