package dev.weir.servers;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.plain.HelloApp;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks included files, tables and the agent's environment variables, in running servers. */
class SharedPolicyIT {
  private static final String BASE =
      """
      admin: {port: 0}
      lookups: {plan: {file: plans.csv, by: "header:X-Api-Key"}}
      rules:
        - name: api
          inbound: /shop/a
          key: header:X-Api-Key
          limit: {rate: 1/h, overrides-by: "lookup:plan", overrides: {pro: %s}}
      """;

  @TempDir Path configMap;
  private int version;

  @Test
  void twoServicesFollowOneBaseThroughConfigMapSwaps() throws IOException {
    String root = "include: '" + configMap.resolve("base.yaml") + "'\n";
    try (ForkedProcess first =
        ShopJvms.forTomcat().rules(root).env("WEIR_ON_INVALID_RULES", "continue").start()) {
      first.awaitStderr("runs unguarded until");
      assertThat(getStatuses(first, "unlisted", 2)).containsOnly(200);

      swapConfigMap("2/h", "key;plan\r\nacme;pro\r\nglobex;free\r\n");
      try (ForkedProcess second = ShopJvms.forTomcat().rules(root).start()) {
        first.awaitStderr("Reloaded");
        verifyUpdates(List.of(first, second));
      }
    }
  }

  private void verifyUpdates(List<ForkedProcess> services) throws IOException {
    for (ForkedProcess service : services) {
      assertThat(getStatuses(service, "acme", 3)).containsExactly(200, 200, 429);
      assertThat(getStatuses(service, "globex", 2)).containsExactly(200, 429);
    }

    swapConfigMap("9/h", "key,plan\nglobex,pro\nglobex,free\n");
    for (ForkedProcess service : services) {
      service.awaitStderr("plans.csv:3:1: ");
      assertThat(getStatuses(service, "acme", 1)).containsExactly(429);
      assertThat(service.getStderr()).doesNotContain("globex");
    }

    swapConfigMap("3/h", "key,plan\nacme,pro\nglobex,pro\ninitech,free\n");
    for (ForkedProcess service : services) {
      service.awaitStderr("loaded lookup plan: 3 keys");
      assertThat(getStatuses(service, "acme", 2)).containsExactly(200, 429);
      assertThat(getStatuses(service, "globex", 3)).containsExactly(200, 200, 429);
      assertThat(service.readMetric("weir_lookup_keys")).isEqualTo(3);
      assertThat(new TestHttpClient(service.awaitAdminPort()).get("/status").body())
          .contains("\"lookups\":[{\"name\":\"plan\",\"keys\":3}]");
    }
  }

  @Test
  void aDisabledAgentReadsNoRulesAndLoadsNoEngine() {
    ForkedProcess app =
        JvmBuilder.of(HelloApp.class)
            .env("WEIR_ENABLED", "False")
            .options("-verbose:class")
            .runToCompletion();

    assertThat(app.awaitExit()).isZero();
    assertThat(app.getStdout())
        .contains("hello")
        .doesNotContain("dev.weir.rules", "dev.weir.agent.runtime");
    assertThat(app.getStderr().lines())
        .singleElement()
        .asString()
        .contains("turned off by WEIR_ENABLED");
  }

  @Test
  void misspelledVariablesAreReportedAndKeepTheirDefaults() {
    ForkedProcess app =
        JvmBuilder.of(HelloApp.class)
            .env("WEIR_ENABLED", "flase")
            .env("WEIR_ON_INVALID_RULES", "ignore")
            .runToCompletion();

    assertThat(app.awaitExit()).isEqualTo(1);
    assertThat(app.getStderr()).contains("WEIR_ENABLED must be", "WEIR_ON_INVALID_RULES must be");
  }

  @Test
  @Tag("slow")
  void aMillionRowsReloadBesideAServerInASmallHeap() throws IOException {
    writeMillionRows("free");
    Path base = Files.writeString(configMap.resolve("base.yaml"), BASE.formatted("unlimited"));
    try (ForkedProcess app =
        ShopJvms.forTomcat().options("-Xmx80m").rules("include: '" + base + "'").start()) {
      assertThat(getStatuses(app, "key-999999", 2)).containsExactly(200, 429);
      for (String plan : List.of("pro", "free", "pro")) {
        long reloadCount = countReloads(app);
        writeMillionRows(plan);
        await()
            .atMost(Duration.ofMinutes(2))
            .until(() -> {
              assertThat(getStatuses(app, "key-0", 20)).containsOnly(200);
              return countReloads(app) > reloadCount;
            });
        assertThat(getStatuses(app, "key-999999", 1))
            .containsExactly(plan.equals("pro") ? 200 : 429);
      }
      assertThat(app.readMetric("weir_lookup_keys")).isEqualTo(1_000_000);
    }
  }

  private static long countReloads(ForkedProcess app) {
    return app.getStderr().lines().filter(line -> line.contains("Reloaded")).count();
  }

  /** Writes in place. {@code key-0} is always on the plan {@code pro}. */
  private void writeMillionRows(String plan) throws IOException {
    try (Writer out = Files.newBufferedWriter(configMap.resolve("plans.csv"))) {
      out.write("key,plan\n");
      for (int index = 999_999; index >= 0; index--) {
        out.write("key-" + index + "," + (index == 0 ? "pro" : plan) + "\n");
      }
    }
  }

  /** Publishes a new version as the kubelet does: the files are links through {@code ..data}. */
  private void swapConfigMap(String proRate, String table) throws IOException {
    Path data = Files.createDirectory(configMap.resolve("..v" + ++version));
    Files.writeString(data.resolve("base.yaml"), BASE.formatted(proRate));
    Files.writeString(data.resolve("plans.csv"), table);
    Path link = Files.createSymbolicLink(configMap.resolve("..data_tmp"), data.getFileName());
    Files.move(link, configMap.resolve("..data"), ATOMIC_MOVE);
    for (String name : List.of("plans.csv", "base.yaml")) {
      if (version == 1) {
        Files.createSymbolicLink(configMap.resolve(name), Path.of("..data", name));
      } else {
        Files.delete(configMap.resolve("..v" + (version - 1)).resolve(name));
      }
    }
  }

  private static List<Integer> getStatuses(ForkedProcess service, String apiKey, int count) {
    return service.getHttpClient().getStatuses("/shop/a", count, "X-Api-Key", apiKey);
  }
}
