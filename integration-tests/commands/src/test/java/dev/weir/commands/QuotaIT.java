package dev.weir.commands;

import static dev.weir.commands.CommandRunner.createCommand;
import static dev.weir.commands.CommandRunner.runExpectingFailure;
import static dev.weir.commands.CommandRunner.runExpectingSuccess;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuotaIT {
  private static final String RULES =
      """
      redis: {url: "%s", namespace: shop, timeout: 5s}
      rules:
        - {name: api, inbound: /api, key: "header:X-Api-Key", limit: {rate: 2/h, ban: 1h}}
        - {name: pair, inbound: /pair, key: [ip, "query:q"], limit: 5/h}
        - {name: local, inbound: /local, limit: {rate: 5/h, shared: false}}
      """;

  @Test
  void showsAndResetsQuotaConsumedByARunningService() {
    try (RedisServer redis = RedisServer.start();
        ForkedProcess app =
            AccessLogAppLauncher.createJvm().rules(RULES.formatted(redis.getUrl())).start()) {
      app.getPort();
      redis.awaitAgentHeartbeat();
      assertThat(app.getHttpClient().getStatuses("/api", 3, "X-Api-Key", "@k1"))
          .containsExactly(200, 200, 429);
      assertThat(
              List.of(
                  app.getHttpClient().get("/api").status(),
                  app.getHttpClient().get("/pair?q=a").status()))
          .containsOnly(200);

      assertThat(runExpectingSuccess(createQuotaCommand(redis.getUrl(), "api", "@k1")))
          .contains("2/h: 0 remaining")
          .containsPattern("banned for (1h|5\\dmin)")
          .doesNotContain("@k1");
      assertThat(
              runExpectingSuccess(createQuotaCommand(redis.getUrl(), "api", "--ip", "127.0.0.1")))
          .contains("1 remaining");
      assertThat(runExpectingSuccess(createQuotaCommand(redis.getUrl(), "pair", "127.0.0.1", "a")))
          .contains("4 remaining");

      // The mask that `bans` prints is the log's.
      String maskedKey =
          runExpectingSuccess(createCommand(RULES.formatted(redis.getUrl()), "bans", "rules.yaml"))
              .split(" +", -1)[1];
      app.awaitStderr("Rule api banned " + maskedKey + " for");
      assertThat(
              runExpectingSuccess(createQuotaCommand(redis.getUrl(), "api", maskedKey, "--reset")))
          .contains("2 remaining")
          .doesNotContain("banned");
      await().until(() -> app.getHttpClient().get("/api", "X-Api-Key", "@k1").status() == 200);
      assertThat(app.getHttpClient().getStatuses("/api", 2, "X-Api-Key", "@k1"))
          .containsExactly(200, 429);
    }
  }

  @Test
  void reportsThatRedisIsUnavailable() {
    try (RedisServer redis = RedisServer.createStopped()) {
      assertThat(runExpectingFailure(1, createQuotaCommand(redis.getUrl(), "api", "k1", "--reset")))
          .contains("Cannot use Redis at 127.0.0.1:" + redis.getPort())
          .doesNotContain("Until it recovers");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "apl k1, 1, has no rule",
    "local, 1, no limit in Redis",
    "pair 127.0.0.1, 2, one KEY for each",
    "api sha256:f52fbd32b2b3b86f --reset, 2, needs the `@`",
    "pair office a, 2, not a value of ip"
  })
  void failsForAnUnknownRuleALocalLimitOrAnInvalidKey(
      String commandLine, int expectedStatus, String expectedMessage) {
    try (RedisServer redis = RedisServer.createStopped()) {
      assertThat(
              runExpectingFailure(
                  expectedStatus, createQuotaCommand(redis.getUrl(), commandLine.split(" "))))
          .contains(expectedMessage);
    }
  }

  private static JvmBuilder createQuotaCommand(String url, String... arguments) {
    return createCommand(RULES.formatted(url), "quota", "rules.yaml").arguments(arguments);
  }
}
