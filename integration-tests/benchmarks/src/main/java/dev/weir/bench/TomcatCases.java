package dev.weir.bench;

import dev.weir.bench.app.PlainTomcat;
import dev.weir.bench.limiter.WeirEngineLimiter;
import dev.weir.bench.limiter.WorkloadParameters;
import dev.weir.harness.FixtureClasses;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.MavenResolver;
import dev.weir.testing.redis.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.catalina.startup.Tomcat;

/** The benchmark cases that measure a whole Tomcat process under the packaged jar. */
final class TomcatCases {
  private static final String PATH = "/api/orders/42";
  private static final String OPEN_TELEMETRY =
      "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0";

  private TomcatCases() {}

  static void runHotKey(RedisServer redis) {
    runLoadTest(
        new InterleavedLoadTest(18, 15, 1, new WrkLoadDriver(PATH, 1)),
        "Tomcat under wrk, shared limit, one key",
        redis,
        WorkloadParameters.UNREACHABLE_RATE,
        "Weir",
        "one script call",
        "Bucket4j batching");
  }

  /** Leases last 1 s or more, so a round must be longer than that. */
  static void runManyKeys(RedisServer redis) {
    runLoadTest(
        new InterleavedLoadTest(15, 5, 2, new WrkLoadDriver(PATH, 10_000)),
        "Tomcat under wrk, shared 100/s, 10,000 keys",
        redis,
        100,
        "Weir",
        "Weir + daily quota",
        "Weir not shared",
        "one script call");
  }

  /** The rule is in shadow mode, because the load driver accepts only 2xx responses. */
  static void runLogging(RedisServer redis) {
    String rules =
        "rules: [{name: api, inbound: /api/**, key: 'header:X-Api-Key', limit: 1/h, mode: shadow}]";
    Map<String, JvmBuilder> servers = new LinkedHashMap<>();
    servers.put("summaries only", createTomcat().rules(rules));
    servers.put(
        "refusal log", createTomcat().rules("log: {format: json, refusals: 100/s}\n" + rules));
    servers.put("routes", createTomcat().rules("admin: {port: 0}\n" + rules));
    new InterleavedLoadTest(15, 10, 1, new WrkLoadDriver(PATH, 1_000))
        .run("Tomcat under wrk, 1,000 keys over their limit", 1, () -> servers, redis);
  }

  /** The servers use one Redis, so its memory and keys are their total. */
  private static void runLoadTest(
      InterleavedLoadTest loadTest,
      String title,
      RedisServer redis,
      long permitsPerSecond,
      String... limiterNames) {
    redis.execute("FLUSHALL");
    WorkloadParameters workload =
        new WorkloadParameters(permitsPerSecond, /* keyed= */ true, redis.getUrl());
    List<PeerProcesses> peers =
        Stream.of(limiterNames).map(name -> new PeerProcesses(name, workload)).toList();
    try {
      loadTest.run(title, 1, () -> createLimitedServers(workload, limiterNames), redis);
    } finally {
      peers.forEach(PeerProcesses::close);
    }
  }

  private static Map<String, JvmBuilder> createLimitedServers(
      WorkloadParameters workload, String... limiterNames) {
    Map<String, JvmBuilder> servers = new LinkedHashMap<>();
    servers.put("no limit", createTomcat().withoutAgent());
    for (String name : limiterNames) {
      servers.put(
          name,
          name.startsWith("Weir")
              ? createTomcat().rules(WeirEngineLimiter.formatRulesFile(name, workload))
              : JvmBuilder.ofLaunchTarget(PlainTomcat.class.getName())
                  .withDefaultJvmOptions()
                  .withoutAgent()
                  .options("-cp", System.getProperty("java.class.path"))
                  .arguments(name, workload.redisUrl(), Long.toString(workload.permitCount())));
    }
    return servers;
  }

  static void runStartUp(RedisServer redis) {
    Path openTelemetry = MavenResolver.resolve(OPEN_TELEMETRY).get(0);
    Map<String, Supplier<JvmBuilder>> agents = new LinkedHashMap<>();
    agents.put(
        "OpenTelemetry",
        () ->
            createTomcat()
                .withoutAgent()
                .options(
                    "-javaagent:" + openTelemetry,
                    "-Dotel.traces.exporter=none",
                    "-Dotel.metrics.exporter=none",
                    "-Dotel.logs.exporter=none"));
    agents.put("Weir", () -> createGuardedTomcat(""));
    agents.put("Weir with Redis", () -> createGuardedTomcat(redis.getUrl()));
    Map<String, List<StartupCost>> addedCosts = new LinkedHashMap<>();
    for (int round = 0; round < 2 * BenchmarkMain.ROUNDS; round++) {
      StartupCost withoutAgent = measureStartup(createTomcat().withoutAgent());
      agents.forEach((name, jvm) ->
          addedCosts
              .computeIfAbsent(name, unused -> new ArrayList<>())
              .add(measureStartup(jvm.get()).minus(withoutAgent)));
    }
    ResultTable time = new ResultTable("Added to Tomcat's first response", "ms");
    addedCosts.forEach((name, costs) ->
        time.printRow(
            name, new Measurements(costs.stream().map(StartupCost::millis).toList()), ""));
    ResultTable memory = new ResultTable("Added to Tomcat's resident memory", "MiB");
    addedCosts.forEach((name, costs) ->
        memory.printRow(
            name, new Measurements(costs.stream().map(StartupCost::mebibytes).toList()), ""));
  }

  private record StartupCost(double millis, double mebibytes) {
    StartupCost minus(StartupCost other) {
      return new StartupCost(millis - other.millis, mebibytes - other.mebibytes);
    }
  }

  private static StartupCost measureStartup(JvmBuilder jvm) {
    long launchMillis = System.currentTimeMillis();
    try (ForkedProcess server = jvm.start()) {
      long firstResponseMillis =
          Long.parseLong(
              server.awaitStdout(Pattern.compile("first response at (\\d+)\\s")).group(1));
      String status = Files.readString(Path.of("/proc", Long.toString(server.getPid()), "status"));
      return new StartupCost(
          (double) (firstResponseMillis - launchMillis),
          Double.parseDouble(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) / 1024);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JvmBuilder createGuardedTomcat(String redisUrl) {
    return createTomcat()
        .rules(
            WeirEngineLimiter.formatRulesFile(
                "Weir",
                new WorkloadParameters(
                    WorkloadParameters.UNREACHABLE_RATE, /* keyed= */ true, redisUrl)));
  }

  static JvmBuilder createTomcat() {
    return JvmBuilder.of(PlainTomcat.class)
        .withDefaultJvmOptions()
        .classPath(
            List.of(
                FixtureClasses.getCodeSource(Tomcat.class),
                FixtureClasses.getCodeSource(jakarta.annotation.Resource.class)));
  }
}
