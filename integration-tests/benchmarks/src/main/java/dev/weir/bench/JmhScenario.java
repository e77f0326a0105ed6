package dev.weir.bench;

import static java.util.Objects.requireNonNull;

import dev.weir.bench.limiter.WorkloadParameters;
import dev.weir.harness.Jdk;
import dev.weir.testing.redis.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * One set of parameters for {@link DecisionBenchmark}. Runs the limiters one after another, each in
 * its own JVM. Weir shares its limit with {@link PeerProcesses}.
 */
final class JmhScenario {
  private final String title;
  private final List<String> jvmOptions =
      new ArrayList<>(List.of("-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"));
  private int threadCount = 1;
  private int keyCount = 1;
  private KeyDistribution distribution = KeyDistribution.UNIFORM;
  private long permitCount = WorkloadParameters.UNREACHABLE_RATE;
  private Duration period = Duration.ofSeconds(1);
  private @Nullable RedisServer redis;
  private String redisUrl = "";
  private Jdk jdk = Jdk.current();

  JmhScenario(String title) {
    this.title = title;
  }

  JmhScenario threads(int count) {
    threadCount = count;
    return this;
  }

  JmhScenario keys(int count, KeyDistribution keyDistribution) {
    keyCount = count;
    distribution = keyDistribution;
    return this;
  }

  JmhScenario permitsPerSecond(long count) {
    return limit(count, Duration.ofSeconds(1));
  }

  JmhScenario limit(long count, Duration limitPeriod) {
    permitCount = count;
    period = limitPeriod;
    return this;
  }

  JmhScenario redis(RedisServer server, String url) {
    redis = server;
    redisUrl = url;
    return this;
  }

  JmhScenario redis(RedisServer server) {
    return redis(server, server.getUrl());
  }

  JmhScenario jdk(Jdk forkJdk) {
    jdk = forkJdk;
    return this;
  }

  JmhScenario virtualThreads() {
    jvmOptions.add("-Djmh.executor=VIRTUAL");
    return this;
  }

  void run(String... limiterNames) {
    ResultTable table =
        new ResultTable(
            title + ", " + threadCount + (threadCount == 1 ? " thread" : " threads"),
            "decisions/s");
    for (String limiterName : limiterNames) {
      if (redis != null) {
        redis.execute("FLUSHALL");
      }

      RunResult result = measureLimiter(limiterName);
      Measurements rate =
          new Measurements(
              result.getAggregatedResult().getIterationResults().stream()
                  .map(run -> run.getPrimaryResult().getScore())
                  .toList());
      table.printRow(limiterName, rate, formatNotes(result, rate));
    }
  }

  private String formatNotes(RunResult result, Measurements rate) {
    double bytes = getSecondaryScore(result, "gc.alloc.rate.norm");
    String notes = "%,9.0f ns %,7.0f B".formatted(1e9 * threadCount / rate.getMedian(), bytes);
    notes +=
        getSecondaryScore(result, "refused") == 0
            ? "  all admitted"
            : "  admitted %,.0f/s of %,d/s"
                .formatted(
                    getSecondaryScore(result, "admitted"),
                    permitCount * keyCount / period.toSeconds());
    return redis == null ? notes : notes + "  " + RedisUsageProfiler.formatUsage(result);
  }

  private static double getSecondaryScore(RunResult result, String name) {
    return requireNonNull(result.getSecondaryResults().get(name)).getScore();
  }

  /**
   * Weir's shares start about 8 s after its rules load. Their callers then never block, and so
   * leave the JIT compiler little CPU.
   */
  private int getWarmUpIterations(String limiterName) {
    if (redis == null) {
      return keyCount < 1_000_000 ? 2 : 7;
    }
    if (period.toSeconds() > 1) {
      return 9; // With a round trip for each call, the JIT compiler gets its counts slowly.
    }
    return limiterName.startsWith("Weir") && (keyCount > 1 || threadCount >= 64) ? 25 : 6;
  }

  private RunResult measureLimiter(String limiterName) {
    List<String> flags = new ArrayList<>(jvmOptions);
    if (jdk.version() >= 24) {
      flags.add("--sun-misc-unsafe-memory-access=allow"); // silences JMH's warnings
    }
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(DecisionBenchmark.class.getName())
            .param("limiterName", limiterName)
            .param("permitCount", Long.toString(permitCount))
            .param("periodSeconds", Long.toString(period.toSeconds()))
            .param("keyCount", Integer.toString(keyCount))
            .param("distribution", distribution.name())
            .param("redisUrl", redisUrl)
            .threads(threadCount)
            .forks(1)
            .jvm(jdk.getToolPath("java").toString())
            .jvmArgs(flags.toArray(String[]::new))
            .warmupIterations(getWarmUpIterations(limiterName))
            .warmupTime(TimeValue.seconds(1))
            .measurementIterations(BenchmarkMain.ROUNDS)
            .measurementTime(TimeValue.seconds(1))
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .verbosity(Boolean.getBoolean("verbose") ? VerboseMode.NORMAL : VerboseMode.SILENT);
    if (redis != null) {
      options.addProfiler(RedisUsageProfiler.class, Integer.toString(redis.getPort()));
    }
    PeerProcesses peers =
        new PeerProcesses(
            limiterName, new WorkloadParameters(permitCount, period, keyCount > 1, redisUrl));
    try (peers) {
      return new Runner(options.build()).runSingle();
    } catch (RunnerException e) {
      throw new IllegalStateException(limiterName + " failed", e);
    }
  }
}
