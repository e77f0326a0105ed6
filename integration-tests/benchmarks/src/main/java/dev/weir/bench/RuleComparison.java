package dev.weir.bench;

import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisServer;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Compares rules in alternating rounds in one JVM, because two JVMs differ by more than they do.
 */
final class RuleComparison {
  private static final int TRIAL_COUNT = 2;
  private static final int WARM_UP_SECONDS = 6;
  private static final int DISCARDED_ROUNDS = 2;
  private static final int ROUNDS = 15;

  private RuleComparison() {}

  /** Runs each of {@code drivers}, whose paths select the rules, and prints the results. */
  static void run(
      String title,
      Supplier<JvmBuilder> jvm,
      Map<String, WrkLoadDriver> drivers,
      RedisServer redis) {
    LoadTestResults results = new LoadTestResults();
    for (int trial = 0; trial < InterleavedLoadTest.selectTrialCount(TRIAL_COUNT); trial++) {
      try (ForkedProcess server =
          jvm.get()
              .withDefaultJvmOptions()
              .options("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch")
              .start()) {
        drivers.values().forEach(driver -> driver.warmUp(server, WARM_UP_SECONDS));
        for (int round = -DISCARDED_ROUNDS; round < ROUNDS; round++) {
          for (Map.Entry<String, WrkLoadDriver> driver : drivers.entrySet()) {
            RedisUsage initialUsage = RedisUsage.read(redis.getPort());
            double rate = driver.getValue().measureRequestsPerSecond(server, 1);
            if (round >= 0) {
              results.addRound(
                  driver.getKey(), rate, RedisUsage.read(redis.getPort()).minus(initialUsage));
            }
          }
        }
      }
      results.endTrial();
    }
    results.print(title);
  }
}
