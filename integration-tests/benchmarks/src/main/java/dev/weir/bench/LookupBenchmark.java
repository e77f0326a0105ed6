package dev.weir.bench;

import dev.weir.harness.BuildPaths;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The benchmark cases for a lookup table of 1,000,000 rows. */
final class LookupBenchmark {
  private static final int ROW_COUNT = 1_000_000;
  private static final int REQUESTED_KEY_COUNT = 10_000;
  private static final String RULES =
      """
      lookups: {table: {file: '%s', by: "header:X-Api-Key"}}
      rules:
        - {name: a, inbound: /a, key: "header:X-Api-Key", limit: 1000000000/s}
        - {name: b, inbound: /b, key: "lookup:table", limit: 1000000000/s}
      """;

  private LookupBenchmark() {}

  /** Each key has a tenant of its own, so that both rules keep the same number of keys. */
  static void runRequests(RedisServer redis) {
    Path table = writeTable(index -> "key-" + index + ",tenant-" + index);
    Map<String, WrkLoadDriver> drivers = new LinkedHashMap<>();
    drivers.put("key: header", new WrkLoadDriver("/a", REQUESTED_KEY_COUNT));
    drivers.put("key: lookup", new WrkLoadDriver("/b", REQUESTED_KEY_COUNT));
    RuleComparison.run(
        "Tomcat under wrk, 10,000 keys of a table of 1,000,000",
        () -> TomcatCases.createTomcat().rules(RULES.formatted(table)),
        drivers,
        redis);
    table.toFile().delete();
  }

  static void runLoading() {
    ResultTable results =
        new ResultTable("`check` on 1,000,000 rows in a 64 MB heap, start-up included", "ms");
    measureLoading(
        results, "plain keys", index -> "sk_live_" + new UUID(index, index) + ",plan-" + index % 5);
    measureLoading(
        results,
        "sha256: keys",
        index ->
            "sha256:" + HexFormat.of().toHexDigits((long) index).repeat(4) + ",plan-" + index % 5);
  }

  private static void measureLoading(
      ResultTable results, String name, IntFunction<String> rowFormatter) {
    Path table = writeTable(rowFormatter);
    Measurements millis =
        new Measurements(
            Stream.generate(() -> measureCheckMillis(table)).limit(BenchmarkMain.ROUNDS).toList());
    results.printRow(name, millis, "%,.0f to %,.0f".formatted(millis.getMin(), millis.getMax()));
    table.toFile().delete();
  }

  private static double measureCheckMillis(Path table) {
    JvmBuilder command =
        JvmBuilder.ofWeirCommand("check", "rules.yaml")
            .rules(RULES.formatted(table))
            .withDefaultJvmOptions()
            .options("-Xmx64m");
    long startNanos = System.nanoTime();
    ForkedProcess check = command.runToCompletion();
    if (!check.getStdout().contains("1,000,000 keys")) {
      throw new IllegalStateException("the table should have loaded: " + check);
    }
    return (System.nanoTime() - startNanos) / 1e6;
  }

  private static Path writeTable(IntFunction<String> rowFormatter) {
    Path table = BuildPaths.createTempDirectory("lookup").resolve("table.csv");
    try (Writer out = Files.newBufferedWriter(table)) {
      out.write("key,value\n");
      for (int index = 1; index <= ROW_COUNT; index++) {
        out.write(rowFormatter.apply(index) + "\n");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return table;
  }
}
