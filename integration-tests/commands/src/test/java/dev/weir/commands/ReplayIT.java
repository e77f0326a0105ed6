package dev.weir.commands;

import static dev.weir.commands.CommandRunner.createCommand;
import static dev.weir.commands.CommandRunner.runExpectingFailure;
import static dev.weir.commands.CommandRunner.runExpectingSuccess;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.shop.logged.LogGenerator;
import dev.weir.harness.BuildPaths;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.Jdk;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ReplayIT {
  private static final String RULES =
      "rules: [{name: all, inbound: /**, key: ip, limit: 1/h}, {name: out, outbound: a.test, breaker: true}]";
  private static final String LOG_LINE =
      "203.0.113.7 - - [02/Jan/2027:13:55:36 +0000] \"GET / HTTP/1.1\" 200 5\n";

  private static final String LIVE_RULES =
      """
      trusted-proxies: 127.0.0.1
      rules:
        - {name: api, inbound: /api/**, key: ip, limit: {rate: 12/day, algorithm: token-bucket, cost: {/api/export: 3}}}
        - {name: search, inbound: /search, key: "query:q", limit: {rate: 4/365d}}
        - {name: login, inbound: /login, key: ip, limit: {rate: 2/h, algorithm: sliding-log, charge: 401, ban: 1h}}
        - {name: flaky, inbound: /flaky, breaker: {consecutive-failures: 4, open-for: 1h}}
        - {name: tick, inbound: /tick, limit: 1/2s}
      """;
  private static final List<String> REQUEST_TARGETS =
      List.of(
          "/api/a",
          "/api/./export",
          "/search?q=%61",
          "/search?q=a",
          "/search",
          "/login",
          "/login?status=401",
          "/flaky?status=500",
          "/other");

  @Test
  void replayOfATomcatLogMatchesTheRefusalsOfTheRunningAgent() throws InterruptedException {
    try (ForkedProcess app = AccessLogAppLauncher.createJvm().rules(LIVE_RULES).start()) {
      List<TestHttpClient.TestResponse> responses = sendTraffic(app);
      JsonObject report =
          runAndParseJson(
              createCommand(
                  LIVE_RULES,
                  "replay",
                  "rules.yaml",
                  app.getWorkingDirectory().resolve("access.log").toString(),
                  "--json"));

      assertThat(report.get("requests").getAsInt()).isEqualTo(responses.size());
      assertThat(report.get("refused").getAsLong())
          .isEqualTo(responses.stream().filter(response -> !response.body().isEmpty()).count());
      report
          .getAsJsonObject("rules")
          .asMap()
          .forEach((name, rule) ->
              assertThat(rule.getAsJsonObject().get("refused").getAsLong())
                  .as(name)
                  .isPositive()
                  .isEqualTo(
                      responses.stream()
                          .filter(response -> response.body().contains('"' + name + '"'))
                          .count()));
    }
  }

  @Test
  void printsATextReport() {
    assertThat(
            runExpectingSuccess(
                createCommand(RULES, "replay", "rules.yaml", "a.log")
                    .file("a.log", LOG_LINE + "junk\n" + LOG_LINE + LOG_LINE)))
        .containsSubsequence(
            "3 requests",
            "2 (66.67%) refused",
            "1 line as unreadable, the first at a.log:2",
            "2  203.0.113.7",
            "is 3/h",
            "Not evaluated");
  }

  @Test
  void readsConcatenatedGzipFromStandardInput() {
    String script =
        "(printf %s \"$1\" | gzip; sleep 1; printf %s \"$1\" | gzip) | \"$2\" -jar \"$3\" replay rules.yaml - --json";
    Path workingDirectory = runAndGetWorkingDirectory(createCommand(RULES, "check", "rules.yaml"));
    try (ForkedProcess pipe =
        new ForkedProcess(
            new ProcessBuilder(
                "sh",
                "-c",
                script,
                "sh",
                LOG_LINE,
                Jdk.current().getToolPath("java").toString(),
                BuildPaths.getAgentJar().toString()),
            workingDirectory)) {
      assertThat(pipe.awaitExit()).isZero();
      assertThat(pipe.getStdout()).contains("\"requests\": 2", "\"refused\": 1", "\"skipped\": 0");
      assertThat(pipe.getStderr()).isEmpty();
    }
  }

  @Test
  void missingLogOrUnknownFormatExitsWithStatusOne() {
    assertThat(runExpectingFailure(1, createCommand(RULES, "replay", "rules.yaml", "absent.log")))
        .contains("Cannot read absent.log");
    assertThat(
            runExpectingFailure(
                1,
                createCommand(RULES, "replay", "rules.yaml", "a.log")
                    .file("a.log", "junk\n{\"status\": 200}\n")))
        .containsSubsequence("a.log:1", "Common or Combined", "a.log:2", "--field path=NAME");
  }

  @Test
  void fieldOptionMapsAJsonFieldAndRejectsAnUnknownSource() {
    String line =
        """
        {"msec": 1799229600.5, "request": "GET / HTTP/1.1", "status": 200, "caller": "203.0.113.7"}
        """;
    assertThat(
            runExpectingSuccess(
                createCommand(RULES, "replay", "rules.yaml", "a.log", "--field", "ip=caller")
                    .file("a.log", line + line)))
        .contains("1  203.0.113.7");
    assertThat(
            runExpectingFailure(
                2, createCommand(RULES, "replay", "rules.yaml", "a.log", "--field", "client=a")))
        .contains("--field client=a: expected SOURCE=NAME");
  }

  @Test
  @Tag("slow")
  void millionsOfKeysFitInTheHeap() {
    Path log =
        runAndGetWorkingDirectory(
                JvmBuilder.of(LogGenerator.class).withoutAgent().arguments("4000000", "16000000"))
            .resolve("stdout");
    try {
      String rules =
          BuildPaths.getProjectRoot()
              .resolve("integration-tests/commands/replay-benchmark.yaml")
              .toString();
      JsonObject report =
          runAndParseJson(
              JvmBuilder.ofWeirCommand("replay", rules, log.toString(), "--json")
                  .options("-Xmx256m"));
      assertThat(report.get("requests").getAsInt()).isEqualTo(4_000_000);
      assertThat(report.toString()).contains("\"sampled\":true");
    } finally {
      log.toFile().delete();
    }
  }

  private static List<TestHttpClient.TestResponse> sendTraffic(ForkedProcess app)
      throws InterruptedException {
    Random random = new Random(1);
    List<TestHttpClient.TestResponse> responses = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      responses.add(
          app.getHttpClient()
              .get(
                  REQUEST_TARGETS.get(random.nextInt(REQUEST_TARGETS.size())),
                  "X-Forwarded-For",
                  "203.0.113." + random.nextInt(3)));
    }
    for (int pauseMillis : new int[] {0, 0, 0, 3000, 0}) {
      Thread.sleep(pauseMillis);
      responses.add(app.getHttpClient().get("/tick"));
    }
    await()
        .until(() ->
            Files.readAllLines(app.getWorkingDirectory().resolve("access.log")).size()
                == responses.size());
    return responses;
  }

  private static Path runAndGetWorkingDirectory(JvmBuilder jvm) {
    ForkedProcess process = jvm.runToCompletion();
    assertThat(process.awaitExit()).isZero();
    return process.getWorkingDirectory();
  }

  private static JsonObject runAndParseJson(JvmBuilder command) {
    return JsonParser.parseString(runExpectingSuccess(command)).getAsJsonObject();
  }
}
