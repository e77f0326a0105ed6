package dev.weir.commands;

import static dev.weir.commands.CommandRunner.runExpectingFailure;
import static dev.weir.commands.CommandRunner.runExpectingSuccess;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code bans}, and {@code quota} with keys as they are printed, on a Cluster. */
@Tag("slow")
class BansIT {
  private static final String RULES =
      """
      redis: {url: "%s", namespace: shop, timeout: 10s}
      trusted-proxies: 127.0.0.1
      lookups:
        plan: {file: plans.csv, by: header:X-Api-Key}
      rules:
        - name: api
          inbound: /api
          key: header:X-Api-Key
          limit:
            - {rate: 1/h, ban: 1h}
            - {rate: 10/month, overrides-by: lookup:plan, overrides: {pro: 50/month}}
        - {name: pair, inbound: /pair, key: [ip, "query:q"], limit: {rate: 1/h, ban: 1h}}
        - {name: open, inbound: /open, key: [ip, user], limit: 5/h}
      """;
  private static final String PLANS = "key,plan\nkey-0,pro\n";

  private static RedisCluster cluster;
  private static ForkedProcess app;

  @BeforeAll
  static void startService() {
    cluster = RedisCluster.start();
    app = configure(AccessLogAppLauncher.createJvm()).start();
    app.getPort();
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() ->
            cluster.getShards().stream()
                .anyMatch(shard -> !shard.findKeys("*:processes").isEmpty()));
  }

  @AfterAll
  static void stopService() {
    app.close();
    cluster.close();
  }

  @Test
  void listedKeyCanBeUnbannedWithoutARefundOfItsMonth() {
    IntStream.range(0, 12)
        .forEach(i ->
            assertThat(app.getHttpClient().getStatuses("/api", 2, "X-Api-Key", "key-" + i))
                .containsExactly(200, 429));

    List<JsonObject> bans = listBans("api");
    assertThat(bans)
        .hasSize(12)
        .allSatisfy(ban -> {
          app.awaitStderr("Rule api banned " + ban.get("key").getAsString() + " for");
          assertThat(ban.get("limit").getAsString()).isEqualTo("api-1h");
          assertThat(Instant.parse(ban.get("until").getAsString()))
              .isAfter(Instant.now().plusSeconds(3_000));
          assertThat(ban.get("remainingSeconds").getAsLong()).isBetween(3_000L, 3_600L);
        });

    // The start of the SHA-256 of "key-0".
    String key =
        bans.stream()
            .map(ban -> ban.get("key").getAsString())
            .filter(text -> text.startsWith("sha256:d5ead6fdd3d16630"))
            .findFirst()
            .orElseThrow();
    JsonObject report =
        parseJson(runExpectingSuccess(createCommand("quota", "api", key, "--unban", "--json")));
    assertThat(report.get("action").getAsString()).isEqualTo("unban");
    assertThat(report.getAsJsonArray("limits").asList().stream().map(JsonElement::getAsJsonObject))
        .extracting(limit ->
            limit.get("rate").getAsString()
                + " "
                + limit.get("remaining")
                + " "
                + limit.get("banSeconds"))
        .containsExactly("1/h 1 0", "50/month 49 0");
    assertThat(listBans("api")).hasSize(11);
    assertThat(runExpectingFailure(1, createCommand("quota", "api", "key-0", "--unban")))
        .contains("is not banned");
    assertThat(app.getHttpClient().get("/api", "X-Api-Key", "key-0").status()).isEqualTo(200);
    assertThat(runExpectingSuccess(createCommand("quota", "api", "key-0")))
        .contains("50/month: 48 remaining");
    assertThat(cluster.getShards()).allMatch(shard -> shard.getCommandCount("scan") > 0);
  }

  @Test
  void keyOfSeveralValuesCanBePastedWithOrWithoutQuotes() {
    app.getHttpClient().getStatuses("/pair?q=a", 2, "X-Forwarded-For", "2001:db8::1");
    app.awaitStderr("Rule pair banned 2001:db8::/64, sha256:");
    String loggedKey = app.getStderr().replaceFirst("(?s).*Rule pair banned (.*?) for .*", "$1");

    assertThat(runExpectingSuccess(createCommand("quota", "pair", loggedKey)))
        .contains("banned for");
    assertThat(runExpectingSuccess(createCommand("quota", "pair").arguments(loggedKey.split(" "))))
        .contains("banned for");
    assertThat(runExpectingSuccess(createCommand("bans", "pair")))
        .matches("pair  sha256:\\w{16}, sha256:\\w{16}@\\S{22}  until \\S+Z \\(.*\\)\\R");
    String listedKey = listBans("pair").getFirst().get("key").getAsString();
    assertThat(runExpectingSuccess(createCommand("quota", "pair", listedKey, "--unban")))
        .contains("1 remaining");
    assertThat(runExpectingSuccess(createCommand("bans", "pair"))).contains("No key is banned");
  }

  @Test
  void unmaskedKeyWithAMissingValueCanBePasted() {
    app.getHttpClient().get("/open", "X-Forwarded-For", "2001:db8::1");
    assertThat(
            runExpectingSuccess(
                createCommand("quota", "open", "2001:db8::/64, 2001:db8::/64 (no user)")))
        .contains("4 remaining");
  }

  @Test
  void keyWithNoStateIsReportedAndCannotBeReset() {
    assertThat(runExpectingSuccess(createCommand("quota", "api", "unused"))).contains("no state");
    assertThat(runExpectingFailure(1, createCommand("quota", "api", "unused", "--reset")))
        .contains("no state");
    assertThat(
            runExpectingFailure(
                1, createCommand("quota", "api", "sha256:unknown@" + "A".repeat(22), "--unban")))
        .contains("no state");
    assertThat(runExpectingFailure(1, createCommand("bans", "open")))
        .contains("no limit sets `ban`");
  }

  private static List<JsonObject> listBans(String ruleName) {
    return parseJson(runExpectingSuccess(createCommand("bans", ruleName, "--json")))
        .getAsJsonArray("bans")
        .asList()
        .stream()
        .map(JsonElement::getAsJsonObject)
        .toList();
  }

  private static JsonObject parseJson(String text) {
    return JsonParser.parseString(text).getAsJsonObject();
  }

  private static JvmBuilder createCommand(String command, String... arguments) {
    return configure(JvmBuilder.ofWeirCommand(command, "rules.yaml").arguments(arguments));
  }

  private static JvmBuilder configure(JvmBuilder jvm) {
    return jvm.rules(RULES.formatted(cluster.getShard(0).getUrl())).file("plans.csv", PLANS);
  }
}
