package dev.weir.deployments;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.jwt.OnMvc;
import com.shop.jwt.OnWebFlux;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Plans from the claims that Spring Security has verified, on two replicas that share Redis. One is
 * Spring MVC on Boot 3, and the other is WebFlux on Boot 4.
 */
class PlansIT {
  private static final String RULES =
      """
      redis: {url: "%s", namespace: shop, timeout: 10s}
      rules:
        - name: orders
          inbound: [/api/orders, /public/orders]
          key: claim:tenant
          limit: {rate: 2/month, overrides-by: claim:billing.plan, overrides: {pro: 5/month}}
        - name: search
          inbound: /api/search
          key: claim:tenant
          limit:
            - {rate: 3/h, ban: 1h}
            - rate: 4/month
              overrides-by: claim:billing.plan
              overrides:
                pro: 100/month
                %s
        - {name: reports, inbound: /api/reports, unless: {claim:roles: admin}, limit: 0/s}
        - {name: export, method: com.shop.jwt.JwtShop#exportOrders, key: claim:tenant, limit: 1/h}
      """;

  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final TokenIssuer ISSUER = new TokenIssuer();

  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  private static List<ForkedProcess> replicas = List.of();

  @BeforeAll
  static void startReplicas() {
    replicas =
        List.of(
            startReplica(OnMvc.class, "web", "3.5.16"),
            startReplica(OnWebFlux.class, "webflux", "4.2.1"));
    replicas.forEach(ForkedProcess::getPort);
    await()
        .atMost(TIMEOUT)
        .until(() -> Long.valueOf(2).equals(REDIS.execute("ZCARD", "weir:1:shop:processes")));
  }

  @AfterAll
  static void stopReplicas() {
    replicas.forEach(ForkedProcess::close);
    assertThat(replicas)
        .allSatisfy(replica -> assertThat(replica.getStderr()).doesNotContain("[weir] ERROR"));
  }

  @Test
  void eachTenantGetsTheLimitOfItsPlan() {
    assertThat(collectStatuses("/api/orders", signToken("acme", "free"), 4))
        .containsExactly(200, 200, 429, 429);
    assertThat(collectStatuses("/api/orders", signToken("bolt", "pro"), 7))
        .containsExactly(200, 200, 200, 200, 200, 429, 429);
  }

  @Test
  void tenantKeepsItsUsageWhenItsPlanChanges() {
    assertThat(collectStatuses("/api/orders", signToken("core", "free"), 3))
        .containsExactly(200, 200, 429);
    assertThat(collectStatuses("/api/orders", signToken("core", "pro"), 4))
        .containsExactly(200, 200, 200, 429);

    assertThat(collectStatuses("/api/orders", signToken("dart", "pro"), 3)).containsOnly(200);
    assertThat(collectStatuses("/api/orders", signToken("dart", "free"), 2)).containsOnly(429);
  }

  @Test
  void unverifiedTokenGainsNoPlanAndSpendsNoTenantsQuota() {
    String claims = formatClaims("echo", "pro");
    List<String> tokens =
        List.of(new TokenIssuer().signToken(claims), TokenIssuer.createUnsignedToken(claims));
    tokens.forEach(token -> assertThat(collectStatuses("/api/orders", token, 2)).containsOnly(401));

    // The application verifies no token on this path, so all of these share their address's quota.
    assertThat(collectStatuses("/public/orders", tokens.get(0), 4))
        .containsExactly(200, 200, 429, 429);
    assertThat(collectStatuses("/public/orders", tokens.get(1), 2)).containsOnly(429);
    assertThat(collectStatuses("/public/orders", ISSUER.signToken(claims), 2)).containsOnly(429);

    assertThat(collectStatuses("/api/orders", ISSUER.signToken(claims), 5)).containsOnly(200);
  }

  @Test
  void listClaimMatchesIfAnyItemDoes() {
    assertThat(
            collectStatuses(
                "/api/reports",
                ISSUER.signToken("{\"sub\": \"a\", \"roles\": [\"staff\", \"admin\"]}"),
                2))
        .containsOnly(200);
    assertThat(
            collectStatuses(
                "/api/reports", ISSUER.signToken("{\"sub\": \"a\", \"roles\": [\"staff\"]}"), 2))
        .containsOnly(429);
  }

  @Test
  void methodRuleReadsClaims() {
    assertThat(collectStatuses("/api/export", signToken("fern", "free"), 3))
        .containsExactly(200, 429, 429);
    assertThat(collectStatuses("/api/export", signToken("gale", "free"), 1)).containsExactly(200);
  }

  @Test
  void keyFromTheLogIsEnoughToSeeItsQuotaLiftItsBanAndRaiseItsLimit() {
    String token = signToken("halo", "free");
    assertThat(collectStatuses("/api/search", token, 5)).containsExactly(200, 200, 200, 429, 429);
    String key = awaitBannedKey(replicas.get(1));

    assertThat(runCommand("", "quota", "search", key))
        .containsPattern("3/h: 0 remaining, more in .*, banned for (1h|5\\dmin)")
        .contains("4/month: 1 remaining")
        .containsPattern("100/month if claim:billing.plan is \\S+: 97 remaining");

    assertThat(runCommand("", "quota", "search", key, "--unban"))
        .contains("3/h: 3 remaining", "4/month: 1 remaining")
        .doesNotContain("banned for");
    await().atMost(TIMEOUT).until(() -> sendRequest(replicas.get(1), "/api/search", token) == 200);
    assertThat(collectStatuses("/api/search", token, 2))
        .as("the month is used up")
        .containsOnly(429);

    Instant end = Instant.now().plus(Duration.ofHours(1)).truncatedTo(ChronoUnit.SECONDS);
    String override = key + ": {rate: 6/month, until: " + end + "}";
    replicas.forEach(replica -> replica.saveRules(formatRules(override)));
    replicas.forEach(replica ->
        await().atMost(TIMEOUT).until(() -> sendRequest(replica, "/api/search", token) == 200));
    assertThat(runCommand(override, "quota", "search", key))
        .contains("6/month until " + end + ": 0 remaining");
  }

  private static ForkedProcess startReplica(Class<?> mainClass, String starter, String version) {
    String prefix = "org.springframework.boot:spring-boot-starter-";
    return JvmBuilder.of(mainClass)
        .libraries(prefix + starter + ":" + version, prefix + "oauth2-resource-server:" + version)
        .file("issuer.pem", ISSUER.formatPublicKeyPem())
        .rules(formatRules(""))
        .start();
  }

  private static String formatRules(String searchOverride) {
    return RULES.formatted(REDIS.getUrl(), searchOverride);
  }

  private static String formatClaims(String tenant, String plan) {
    return "{\"sub\": \"ann\", \"tenant\": \"%s\", \"billing\": {\"plan\": \"%s\"}}"
        .formatted(tenant, plan);
  }

  private static String signToken(String tenant, String plan) {
    return ISSUER.signToken(formatClaims(tenant, plan));
  }

  /** Sends the requests to the replicas in turn. */
  private static List<Integer> collectStatuses(String path, String token, int requestCount) {
    return IntStream.range(0, requestCount)
        .mapToObj(i -> sendRequest(replicas.get(i % replicas.size()), path, token))
        .toList();
  }

  private static int sendRequest(ForkedProcess replica, String path, String token) {
    return replica.getHttpClient().get(path, "Authorization", "Bearer " + token).status();
  }

  private static String awaitBannedKey(ForkedProcess replica) {
    Pattern banLine = Pattern.compile("Rule search banned (\\S+) for");
    return await()
        .atMost(TIMEOUT)
        .until(() -> banLine.matcher(replica.getStderr()), Matcher::find)
        .group(1);
  }

  private static String runCommand(String searchOverride, String command, String... arguments) {
    ForkedProcess process =
        JvmBuilder.ofWeirCommand(command, "rules.yaml")
            .arguments(arguments)
            .rules(formatRules(searchOverride))
            .runToCompletion();
    assertThat(process.awaitExit()).as("%s", process).isZero();
    return process.getStdout();
  }
}
