package dev.weir.production;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.BuildPaths;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.MavenResolver;
import dev.weir.harness.StubUpstreamServer;
import dev.weir.harness.TestHttpClient;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs Weir with other agents that transform the same classes, in either order. */
class OtherAgentsIT {
  private static final String WEIR_OPTION =
      "-javaagent:" + BuildPaths.getAgentJar() + "=rules.yaml";
  private static final String RULES =
      """
      rules:
        - {name: in, inbound: /in, limit: 2/h}
        - {name: out, outbound: 127.0.0.1, key: path, limit: 2/h}
      """;
  private static final String METHOD_RULE =
      "  - {name: method, method: 'com.shop.production.Workload#export', limit: 2/h}";

  @AutoClose private final StubUpstreamServer upstream = StubUpstreamServer.start();

  @Tag("slow")
  @ParameterizedTest(name = "Weir first: {0}")
  @ValueSource(booleans = {true, false})
  void openTelemetryStillTraces(boolean weirFirst) {
    try (ForkedProcess app = newJvmWithOpenTelemetry(weirFirst, "none").start()) {
      assertGuarded(app);
      assertThat(upstream.getRequests("/send"))
          .hasSize(2)
          .allMatch(request -> request.headers().containsKey("traceparent"));
    }
  }

  @Tag("slow")
  @ParameterizedTest(name = "Weir first: {0}")
  @ValueSource(booleans = {true, false})
  void requestSpanCarriesTheRuleAndTheReason(boolean weirFirst) {
    try (ForkedProcess app = newJvmWithOpenTelemetry(weirFirst, "console").start()) {
      TestHttpClient http = app.getHttpClient();
      assertThat(http.getStatuses("/in", 3)).containsExactly(200, 200, 429);
      assertThat(awaitServerSpan(app, "weir.rule=in"))
          .contains("weir.reason=limit", "weir.limit=in", "http.response.status_code=429");
      assertThat(app.getStderr()).containsOnlyOnce("weir.rule=");

      assertThat(http.getStatuses("/?action=send&url=" + upstream.getUrl("/send"), 3))
          .endsWith(503);
      assertThat(awaitServerSpan(app, "weir.rule=out")).contains("weir.reason=limit");

      app.reloadRules(
          "{log: {refusals: 10/s}, rules: [{name: trial, inbound: /**, limit: 0/s, mode: shadow}]}");
      assertThat(http.get("/").status()).isEqualTo(200);
      String span = awaitServerSpan(app, "weir.shadow.rule=trial");
      assertThat(span).contains("weir.shadow.reason=limit").doesNotContain("weir.rule");
      app.awaitStderr("trace.id=\"" + span.replaceFirst(".* : ([0-9a-f]{32}) .*", "$1") + "\"");
    }
  }

  @ParameterizedTest(name = "Weir first: {0}")
  @ValueSource(booleans = {true, false})
  void jacocoStillRecordsCoverage(boolean weirFirst) throws IOException {
    try (ForkedProcess app =
        newJvmWithBothAgents("-javaagent:" + extractJacocoAgent() + "=destfile=coverage", weirFirst)
            .start()) {
      assertGuarded(app);
      app.writeStdinLine("");
      assertThat(app.awaitExit()).isZero();
      assertThat(app.getWorkingDirectory().resolve("coverage"))
          .content(java.nio.charset.StandardCharsets.ISO_8859_1)
          .contains("com/shop/production/Workload");
    }
  }

  private static JvmBuilder newJvmWithOpenTelemetry(boolean weirFirst, String traceExporter) {
    Path jar =
        MavenResolver.resolve("io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0").get(0);
    return newJvmWithBothAgents("-javaagent:" + jar, weirFirst)
        .options(
            "-Dotel.traces.exporter=" + traceExporter,
            "-Dotel.metrics.exporter=none",
            "-Dotel.logs.exporter=none");
  }

  /** Returns the console exporter's line for the server span with {@code attribute}. */
  private static String awaitServerSpan(ForkedProcess app, String attribute) {
    Pattern line = Pattern.compile(".* SERVER .*" + Pattern.quote(attribute) + ".*(?=\\R)");
    return await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> line.matcher(app.getStderr()).results().findFirst(), Optional::isPresent)
        .orElseThrow()
        .group();
  }

  private static JvmBuilder newJvmWithBothAgents(String otherAgentOption, boolean weirFirst) {
    return ServiceFixture.newTomcatJvm()
        .withoutAgent()
        .options(
            weirFirst ? WEIR_OPTION : otherAgentOption, weirFirst ? otherAgentOption : WEIR_OPTION)
        .rules(RULES);
  }

  /**
   * The method rule is added by a reload, so that a class that both agents have already processed
   * is retransformed.
   */
  private void assertGuarded(ForkedProcess app) {
    assertThat(app.getHttpClient().getStatuses("/in", 3))
        .as("%s", app)
        .containsExactly(200, 200, 429);
    for (String client : ServiceFixture.CLIENT_ACTIONS) {
      String call = "/?action=" + client + "&url=" + upstream.getUrl("/" + client);
      assertThat(app.getHttpClient().getStatuses(call, 3))
          .as("%s%s", client, app)
          .containsExactly(200, 200, 503);
    }
    app.reloadRules(RULES + METHOD_RULE);
    assertThat(app.getHttpClient().getStatuses("/?action=method", 3))
        .as("%s", app)
        .containsExactly(200, 200, 503);
    assertThat(app.getStderr()).doesNotContain("[weir] WARN", "ERROR", "Exception");
  }

  private static Path extractJacocoAgent() throws IOException {
    Path wrapper = MavenResolver.resolve("org.jacoco:org.jacoco.agent:0.8.16").get(0);
    try (FileSystem content = FileSystems.newFileSystem(wrapper)) {
      return Files.copy(
          content.getPath("jacocoagent.jar"),
          BuildPaths.createTempDirectory("jacoco").resolve("agent.jar"));
    }
  }
}
