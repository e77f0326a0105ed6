package dev.weir.soak;

import static dev.weir.production.ServiceFixture.CLIENT_ACTIONS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs a {@link TrafficStream} for each rule of {@link RulesVersions}. */
final class TrafficGenerator implements AutoCloseable {
  private static final long HOUR_MILLIS = 3_600_000;

  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final String upstreamUrlParameter;
  private final List<TrafficStream> streams = new ArrayList<>();
  private volatile boolean running = true;
  volatile boolean flooding;
  volatile boolean redisAvailable;
  volatile boolean upstreamFailing;
  volatile boolean pausingJvms;

  /** Changes before Redis restarts without its data, so that no hourly key spans the restart. */
  volatile int dataGeneration;

  /** The first process is also the upstream service that all of them call. */
  TrafficGenerator(List<Integer> ports) {
    upstreamUrlParameter = "&url=http://127.0.0.1:" + ports.get(0) + "/upstream/";
    Stream.of(
            createHotKeyStreams(),
            createLowRateStreams(),
            createHourlyStreams(),
            createKeyFloodStreams(),
            createConcurrencyStreams(),
            createBreakerStreams())
        .forEach(streams::addAll);
    streams.forEach(stream -> stream.start(executor, ports, () -> running));
  }

  List<TrafficStream> getStreams() {
    return streams;
  }

  /** Returns the query that makes a process send an outbound call that {@code rule} matches. */
  String formatOutboundQuery(String client, String rule) {
    return "action=" + client + upstreamUrlParameter + rule;
  }

  @Override
  public void close() {
    running = false;
    executor.shutdown();
    org.awaitility.Awaitility.await().atMost(Duration.ofMinutes(1)).until(executor::isTerminated);
  }

  private List<TrafficStream> createHotKeyStreams() {
    return List.of(
        newLimitedStream("hot-bucket", RateBound.ofTokenBucket(60, 60, 1000)).withLoad(2, 10, 150),
        newLimitedStream("hot-window", RateBound.ofFixedWindow(60, 1000)).withLoad(2, 10, 150),
        newLimitedStream("hot-log", RateBound.ofSlidingLog(60, 1000)).withLoad(2, 10, 150),
        newLimitedStream("leaky", RateBound.ofTokenBucket(1, 20, 1000)).withLoad(6, 1, 100),
        newLimitedStream("wait", RateBound.ofTokenBucket(5, 20, 1000)).withLoad(6, 1, 100),
        newLimitedStream("local", RateBound.ofTokenBucket(5, 5, 1000))
            .withLoad(1, 3, 80)
            .withBoundPerProcess(),
        newLimitedStream("local-key", RateBound.ofTokenBucket(5, 5, 1000))
            .withQuery(() -> "key=a")
            .withLoad(1, 3, 80)
            .withBoundPerProcess());
  }

  private List<TrafficStream> createLowRateStreams() {
    Supplier<String> smallKeySet = () -> "key=" + nextRandomInt(5);
    return List.of(
        newLimitedStream("low-rate-bucket", RateBound.ofTokenBucket(5, 5, 5000))
            .withQuery(smallKeySet),
        newLimitedStream("low-rate-window", RateBound.ofFixedWindow(5, 5000))
            .withQuery(smallKeySet),
        newLimitedStream("low-rate-log", RateBound.ofSlidingLog(5, 5000)).withQuery(smallKeySet),
        new TrafficStream("login", 401, 429)
            .withQuery(() -> "status=401&" + smallKeySet.get())
            .withBound(401, RateBound.ofSlidingLog(3, 5000)),
        // During an outage, a process's share of the few remaining permits may round down to zero.
        new TrafficStream("valid-login", 200)
            .withQuery(() -> "key=valid" + nextRandomInt(50))
            .onlyWhile(() -> redisAvailable));
  }

  /**
   * These limits refill almost nothing during a round, so a second share would exceed their bounds.
   * Each key is exhausted in about 2 s, and is replaced after 8 s.
   */
  private List<TrafficStream> createHourlyStreams() {
    Supplier<String> currentKey =
        () -> "key=" + dataGeneration + "-" + System.currentTimeMillis() / 8000;
    return Stream.of(
            newLimitedStream("hourly-bucket", RateBound.ofTokenBucket(30, 30, HOUR_MILLIS)),
            newLimitedStream("hourly-window", RateBound.ofFixedWindow(30, HOUR_MILLIS)),
            newLimitedStream("hourly-log", RateBound.ofSlidingLog(30, HOUR_MILLIS)))
        .map(stream -> stream.withQuery(currentKey).withLoad(1, 1, 60))
        .toList();
  }

  private List<TrafficStream> createKeyFloodStreams() {
    return Stream.of("flood-shared", "flood-local")
        .map(name -> new TrafficStream(name, 200).withQuery(() -> "key=" + UUID.randomUUID()))
        .map(stream -> stream.withLoad(2, 20, 40).onlyWhile(() -> flooding))
        .toList();
  }

  private List<TrafficStream> createConcurrencyStreams() {
    List<String> outcomeQueries = List.of("delay=40", "action=async&delay=40", "action=throw");
    return List.of(
        new TrafficStream("concurrency", 200, 500, 503)
            .withLoad(6, 1, 200)
            .withQuery(() -> nextRandomInt(4) == 0 ? "action=abandon" : pickRandom(outcomeQueries)),
        new TrafficStream("method", 200, 500)
            .withLoad(2, 1, 100)
            .withQuery(
                () -> "action=method&delay=20&status=" + (nextRandomInt(5) == 0 ? 500 : 200)),
        new TrafficStream("call-concurrency", 200)
            .withLoad(2, 1, 200)
            .withQuery(
                () -> formatOutboundQuery(pickRandom(CLIENT_ACTIONS), "concurrency") + "&delay=20"),
        // A paused JVM may read the response before its timer runs.
        new TrafficStream("call-timeout", 504)
            .withQuery(
                () -> formatOutboundQuery(pickRandom(CLIENT_ACTIONS), "timeout") + "&delay=1000")
            .withLoad(1, 1, 500)
            .onlyWhile(() -> !pausingJvms));
  }

  private List<TrafficStream> createBreakerStreams() {
    return Stream.of("local-breaker", "shared-breaker")
        .map(rule ->
            new TrafficStream(rule, 200, 502, 503)
                .withLoad(1, 1, 50)
                .withQuery(() ->
                    formatOutboundQuery(pickRandom(CLIENT_ACTIONS), rule)
                        + (upstreamFailing ? "&status=502" : "")))
        .toList();
  }

  private static TrafficStream newLimitedStream(String name, RateBound bound) {
    return new TrafficStream(name, 200, 429).withBound(200, bound);
  }

  private static String pickRandom(List<String> choices) {
    return choices.get(nextRandomInt(choices.size()));
  }

  private static int nextRandomInt(int bound) {
    return ThreadLocalRandom.current().nextInt(bound);
  }
}
