package dev.weir.production;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.production.PluginHostApp;
import com.sun.tools.attach.VirtualMachine;
import dev.weir.harness.BuildPaths;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.Jdk;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import dev.weir.testing.redis.ProcessSignals;
import dev.weir.testing.redis.RedisServer;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks that neither a fault in Weir's environment nor an unusual rule harms the application. */
class HostSafetyIT {
  private static final String TWO_PER_HOUR_RULES = "rules: [{name: all, inbound: /**, limit: 2/h}]";
  private static final String EXPORT_RULE =
      "{name: export, method: 'com.shop.production.Workload#export', limit: 1/h,"
          + " fallback: {value: 418}}";
  private static final int SIGTERM_EXIT_STATUS = 143;

  @Test
  void fullStderrPipeBlocksNoRequestReloadRedisRecoveryOrSigterm(@TempDir Path directory)
      throws Exception {
    int adminPort = RedisServer.findFreePort();
    try (RedisServer redis = RedisServer.createStopped();
        RandomAccessFile pipe = createPipe(directory)) {
      String header =
          "admin: {port: %d}\nredis: {url: '%s', namespace: shop, timeout: 10s}\n"
              .formatted(adminPort, redis.getUrl());
      try (ForkedProcess app =
          redirectStderr(ServiceFixture.newTomcatJvm(), directory)
              .options("-Dweir.log=debug")
              .rules(header + "rules: []")
              .start()) {
        TestHttpClient admin = new TestHttpClient(adminPort);
        assertThat(app.getHttpClient().get("/").status()).isEqualTo(200);
        overflowLogQueue(app, admin, header);

        app.saveRules(header + TWO_PER_HOUR_RULES);
        awaitMetrics(admin, "rule=\"all\"");
        redis.restart();
        awaitMetrics(admin, "\nweir_redis_up 1");
        assertThat(app.getHttpClient().getStatuses("/", 3)).containsExactly(200, 200, 429);

        String line;
        do {
          line = pipe.readLine();
        } while (!line.contains("dropped because"));
        assertThat(line).containsPattern("WARN Log lines dropped because stderr .*: [1-9]");

        overflowLogQueue(app, admin, header);
        ProcessSignals.sendSignal("TERM", app.getPid());
        assertThat(app.awaitExit()).isEqualTo(SIGTERM_EXIT_STATUS);
      }
    }
  }

  @Test
  void linesLoggedImmediatelyBeforeExitAreWritten() {
    try (ForkedProcess app = ServiceFixture.newTomcatJvm().rules(TWO_PER_HOUR_RULES).start()) {
      assertThat(app.getHttpClient().getStatuses("/", 3)).containsExactly(200, 200, 429);
      ProcessSignals.sendSignal("TERM", app.getPid());
      assertThat(app.awaitExit()).isEqualTo(SIGTERM_EXIT_STATUS);
      assertThat(app.getStderr()).contains("Rule all refused 1 call");
    }
  }

  @Tag("slow")
  @Test
  void fullStderrPipeBlocksNoLoggedRefusalAndLosesNone(@TempDir Path directory) throws Exception {
    String rules =
        "{log: {refusals: 1000/s}, rules: [{name: all, inbound: /**, key: 'query:k', show-keys: true, limit: 0/s}]}";
    try (RandomAccessFile pipe = createPipe(directory);
        ForkedProcess app =
            redirectStderr(ServiceFixture.newTomcatJvm(), directory).rules(rules).start()) {
      // Their lines exceed the pipe's buffer and the log's queue together.
      for (int i = 0; i < 2_000; i++) {
        assertThat(app.getHttpClient().get("/?k=key-" + i).status()).isEqualTo(429);
      }
      BufferedReader stderr =
          new BufferedReader(new InputStreamReader(new FileInputStream(pipe.getFD()), UTF_8));
      assertThat(stderr.lines().filter(line -> line.contains("weir.key=")).limit(2_000).distinct())
          .hasSize(2_000);
    }
  }

  @Tag("slow")
  @Test
  void exitWritesTheQueuedRefusals() {
    try (ForkedProcess app =
        ServiceFixture.newTomcatJvm()
            .rules("log: {refusals: 1/h}\n" + TWO_PER_HOUR_RULES)
            .start()) {
      assertThat(app.getHttpClient().getStatuses("/", 6))
          .containsExactly(200, 200, 429, 429, 429, 429);
      ProcessSignals.sendSignal("TERM", app.getPid());
      assertThat(app.awaitExit()).isEqualTo(SIGTERM_EXIT_STATUS);
      assertThat(app.getStderr()).contains("weir.count=1", "weir.count=3");
    }
  }

  @Test
  void rulesOnMethodsThatWeirCallsLeaveOtherRulesWorking() {
    int adminPort = RedisServer.findFreePort();
    String rules =
        """
        admin: {port: %d}
        rules:
          - {name: load, method: 'java.lang.ClassLoader#loadClass', mode: shadow, limit: 1/h}
          - {name: read, method: 'com.shop.production.PluginHostApp#openClassFile', limit: 0/s}
          - {name: options, method: 'jdk.net.ExtendedSocketOptions#*', mode: shadow, limit: 0/s}
          - {name: launcher, method: 'dev.weir.agent.launch.AgentJar#*', limit: 0/s}
          - {name: path, inbound: /limited, limit: 1/h}
          - %s
        """
            .formatted(adminPort, EXPORT_RULE);
    try (ForkedProcess app =
        JvmBuilder.of(PluginHostApp.class)
            .libraries(ServiceFixture.TOMCAT_COORDINATES)
            .rules(rules)
            .start()) {
      assertThat(app.getHttpClient().getStatuses("/?action=method", 2)).containsExactly(200, 418);
      assertThat(app.getHttpClient().getStatuses("/limited", 2)).containsExactly(200, 429);
      app.awaitStderr("Rule load would have refused");
      assertThat(app.readMetric("weir_faults_total")).as("%s", app).isZero();
      assertThat(app.getStderr()).doesNotContain("Rule read refused", "Rule launcher refused");
    }
  }

  @Test
  void jarThatIsOverwrittenInPlaceLeavesTheAgentUnaffected(@TempDir Path directory)
      throws IOException {
    Path jar = Files.copy(BuildPaths.getAgentJar(), directory.resolve("weir.jar"));
    Path temporaryDirectory = Files.createDirectory(directory.resolve("tmp"));
    try (RedisServer redis = RedisServer.start();
        ForkedProcess app =
            ServiceFixture.newTomcatJvm()
                .withoutAgent()
                .options("-javaagent:" + jar, "-Djava.io.tmpdir=" + temporaryDirectory)
                .rules("rules: []")
                .start()) {
      app.getPort();
      Files.write(jar, Files.readAllBytes(Jdk.current().home().resolve("lib/jrt-fs.jar")));

      app.reloadRules(
          """
          admin: {port: 0}
          redis: {url: '%s', namespace: shop, timeout: 10s}
          rules: [{name: path, inbound: /limited, limit: 1/h}, %s]
          """
              .formatted(redis.getUrl(), EXPORT_RULE));
      redis.awaitAgentHeartbeat();
      assertThat(app.getHttpClient().getStatuses("/limited", 2)).containsExactly(200, 429);
      assertThat(app.getHttpClient().getStatuses("/?action=method", 2)).containsExactly(200, 418);
      assertThat(new TestHttpClient(app.awaitAdminPort()).get("/").body()).contains("<html");
      assertThat(app.readMetric("weir_faults_total")).isZero();
      assertThat(temporaryDirectory).isDirectoryNotContaining("glob:**/weir-*");
    }
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("listJdksWithSecurityManager")
  void applicationStartsUnguardedUnderASecurityManager(Jdk jdk, @TempDir Path directory)
      throws IOException {
    String source = "class App { public static void main(String[] a) { System.out.print(1); } }";
    JdkTools.runTool(
        "javac", "--release", 17, Files.writeString(directory.resolve("App.java"), source));
    ForkedProcess app =
        JvmBuilder.ofLaunchTarget("App")
            .classPath(List.of(directory))
            .jdk(jdk)
            .options("-Djava.security.manager")
            .rules(TWO_PER_HOUR_RULES)
            .runToCompletion();
    assertThat(app.getStdout()).isEqualTo("1");
    assertThat(app.getStderr().lines().filter(line -> !line.startsWith("WARNING: ")))
        .singleElement()
        .asString()
        .contains("SecurityManager", "unguarded");
  }

  static Stream<Jdk> listJdksWithSecurityManager() {
    return Jdk.listSupported().stream().filter(jdk -> jdk.version() < 24);
  }

  @Test
  void failedAttachLeavesNoThread() throws Exception {
    try (ForkedProcess app =
        ServiceFixture.newTomcatJvm()
            .withoutAgent()
            .options("-XX:+StartAttachListener")
            .rules("rules: [{name: a, inbound: /a, limt: 5/s}]")
            .start()) {
      app.getPort();
      VirtualMachine jvm = VirtualMachine.attach(String.valueOf(app.getPid()));
      jvm.loadAgent(BuildPaths.getAgentJar().toString(), "rules.yaml");
      jvm.detach();
      app.awaitStderr("Weir did not start");
      awaitPolling()
          .untilAsserted(() ->
              assertThat(app.getHttpClient().get("/?action=thread-names").body())
                  .contains("main")
                  .doesNotContain("weir-"));
    }
  }

  /** Saves invalid files, whose errors are logged, until one more entry is dropped. */
  private static void overflowLogQueue(ForkedProcess app, TestHttpClient admin, String header) {
    long initialCount = readDroppedCount(admin);
    String unknownKeys =
        IntStream.range(0, 900)
            .mapToObj(index -> "x".repeat(100) + index + ": 1\n")
            .collect(Collectors.joining());
    awaitPolling()
        .pollInterval(Duration.ofMillis(450))
        .until(() -> {
          app.saveRules(header + unknownKeys + "# " + System.nanoTime());
          return readDroppedCount(admin) > initialCount;
        });
  }

  private static long readDroppedCount(TestHttpClient admin) {
    String name = "\nweir_log_lines_dropped_total ";
    String metrics = awaitMetrics(admin, name);
    int index = metrics.indexOf(name) + name.length();
    return (long) Double.parseDouble(metrics.substring(index, metrics.indexOf('\n', index)));
  }

  private static String awaitMetrics(TestHttpClient admin, String expectedText) {
    return awaitPolling()
        .ignoreExceptions()
        .until(() -> admin.get("/metrics").body(), metrics -> metrics.contains(expectedText));
  }

  private static ConditionFactory awaitPolling() {
    return await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(90));
  }

  /** Creates a named pipe, opens it, and fills it. */
  private static RandomAccessFile createPipe(Path directory)
      throws IOException, InterruptedException {
    Path path = directory.resolve("stderr.pipe");
    assertThat(new ProcessBuilder("mkfifo", path.toString()).start().waitFor()).isZero();
    RandomAccessFile pipe = new RandomAccessFile(path.toFile(), "rw");
    // A non-blocking dd fails as soon as the pipe is full, whatever its capacity.
    new ProcessBuilder(
            "dd", "if=/dev/zero", "of=" + path, "bs=4096", "count=1024", "oflag=nonblock")
        .start()
        .waitFor();
    return pipe;
  }

  private static JvmBuilder redirectStderr(JvmBuilder jvm, Path directory) {
    return jvm.commandPrefix(
        List.of("sh", "-c", "exec \"$@\" 2>\"$0\"", directory.resolve("stderr.pipe").toString()));
  }
}
