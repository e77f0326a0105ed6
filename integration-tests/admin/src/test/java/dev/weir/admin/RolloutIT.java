package dev.weir.admin;

import static dev.weir.admin.AdminFixtures.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.weir.harness.ForkedProcess;
import dev.weir.testing.redis.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Rolls a shared limit out on two JVMs. */
class RolloutIT {
  private static final int KEY_COUNT = 100;
  private static final String RULES =
      """
      mode: %s
      admin: {port: 0}
      redis: {url: '%s', namespace: test, timeout: 20s}
      rules:
        - {name: api, inbound: /api, show-keys: true, key: 'header:X-Key', limit: {rate: 1/day, burst: 1}, mode: %s}
      """;

  @Test
  void bothJvmsEnforceTheSameKeysAndAHigherPercentageGivesNoFreshQuota() throws IOException {
    try (RedisServer redis = RedisServer.start();
        ForkedProcess first =
            AdminFixtures.startTestApp(RULES.formatted("enforce", redis.getUrl(), "10%"));
        ForkedProcess second =
            AdminFixtures.startTestApp(RULES.formatted("enforce", redis.getUrl(), "10%"))) {
      waitForMetric(first, "weir_redis_up 1.0");
      waitForMetric(second, "weir_redis_up 1.0");
      assertThat(findRefusedKeys(first)).isEmpty();
      // A shadowed call is decided after its response.
      waitForDecisions(first, "allowed", KEY_COUNT);

      List<Integer> keys = findRefusedKeys(first);
      assertThat(keys).hasSizeBetween(3, 20).isEqualTo(findRefusedKeys(second));
      waitForDecisions(second, "refused", keys.size());
      waitForDecisions(second, "shadow_refused", KEY_COUNT - keys.size());
      assertThat(fetchRule(second).get("mode").getAsString()).isEqualTo("10%");
      assertThat(fetchRule(second).getAsJsonArray("mostRefused"))
          .isNotEmpty()
          .allSatisfy(entry -> {
            JsonObject key = entry.getAsJsonObject();
            assertThat(key.get("shadow").getAsBoolean())
                .isEqualTo(
                    !keys.contains(
                        Integer.valueOf(key.get("key").getAsString().substring("key".length()))));
          });

      reloadRules(second, RULES.formatted("enforce", redis.getUrl(), "50%"), 0.5);
      assertThat(findRefusedKeys(second)).hasSizeBetween(35, 65).containsAll(keys);

      reloadRules(second, RULES.formatted("off", redis.getUrl(), "50%"), 0);
      assertThat(findRefusedKeys(second)).isEmpty();
      assertThat(fetchRule(second).get("mode").getAsString()).isEqualTo("off");
      assertThat(AdminFixtures.fetchStatus(second, "").get("mode").getAsString()).isEqualTo("off");
    }
  }

  private static List<Integer> findRefusedKeys(ForkedProcess app) {
    return IntStream.range(0, KEY_COUNT)
        .filter(index -> app.getHttpClient().get("/api", "X-Key", "key" + index).status() == 429)
        .boxed()
        .toList();
  }

  private static JsonObject fetchRule(ForkedProcess app) {
    return AdminFixtures.fetchStatus(app, "").getAsJsonArray("rules").get(0).getAsJsonObject();
  }

  private static void reloadRules(ForkedProcess app, String rules, double enforcedRatio)
      throws IOException {
    Files.writeString(app.getWorkingDirectory().resolve("rules.yaml"), rules);
    waitForMetric(app, "weir_enforced_ratio{rule=\"api\"} " + enforcedRatio);
  }

  private static void waitForDecisions(ForkedProcess app, String outcome, int count) {
    waitForMetric(
        app, "weir_decisions_total{outcome=\"%s\",rule=\"api\"} %d.0".formatted(outcome, count));
  }

  private static void waitForMetric(ForkedProcess app, String line) {
    waitUntilAsserted(() -> assertThat(AdminFixtures.fetchMetrics(app)).contains(line));
  }
}
