package dev.weir.agent.log;

import dev.weir.agent.isolation.LogEvent;
import dev.weir.agent.isolation.StderrWriter;
import dev.weir.rules.breaker.state.BreakerId;
import dev.weir.rules.breaker.state.BreakerState;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineListener;
import dev.weir.rules.model.DurationFormat;
import dev.weir.rules.model.LogSettings;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.Clock;
import dev.weir.rules.util.DaemonThreads;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * Logs breaker transitions, bans, refusals and evictions of keys in use. A dedicated thread
 * computes the summaries, and writes the lines of the {@link RefusalLog}.
 */
public final class EventLog implements EngineListener {
  private static final long TICK_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long REFUSAL_LOG_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int UNLOGGED_REPORT_INTERVAL_SECONDS = 10;
  private static final long SHUTDOWN_TIMEOUT_MILLIS = 2_000;

  private final Engine engine;
  private final Consumer<LogEvent> output;
  private final BooleanSupplier isOutputReady;
  private final RefusalReporter refusalReporter = new RefusalReporter();
  private final RefusalStats refusalStats = new RefusalStats();
  private final RefusalSummarizer summarizer = new RefusalSummarizer(refusalStats);
  private final KeyEvictionSummarizer evictionSummarizer;
  private final LogRateLimiter transitionLimiter = new LogRateLimiter("breaker transitions");
  private final LogRateLimiter banLimiter = new LogRateLimiter("bans");
  private final LogRateLimiter summaryLimiter = new LogRateLimiter("refusal summaries");
  private final Thread summaryThread = DaemonThreads.newThread("weir-log", this::runSummaryLoop);

  private final List<Runnable> tickListeners = new CopyOnWriteArrayList<>();
  private volatile boolean shuttingDown;

  /** Null until {@code log.refusals} is first set. */
  private volatile @Nullable RefusalLog refusalLog;

  // Confined to the summary thread.
  private long reportedUnloggedCount;
  private long tickCount;
  private long lastRefusalWriteNanos = System.nanoTime();

  /** {@code isOutputReady} returns false while single refusals would displace other entries. */
  EventLog(Engine engine, Consumer<LogEvent> output, BooleanSupplier isOutputReady) {
    this.isOutputReady = isOutputReady;
    this.engine = engine;
    this.output = output;
    evictionSummarizer = new KeyEvictionSummarizer(engine);
  }

  /** Creates a log that listens to {@code engine} until the JVM exits. */
  public static EventLog start(Engine engine) {
    StderrWriter writer = StderrWriter.getInstance();
    EventLog log = new EventLog(engine, writer::writeEvent, writer::hasSpareCapacity);
    log.subscribeToEngine();
    log.summaryThread.start();
    Runtime.getRuntime().addShutdownHook(new Thread(log::stopSummaryThread, "weir-log-exit"));
    return log;
  }

  /** Applies the {@code log} section. Call it before the engine loads {@code file}. */
  public void applySettings(RuleFile file) {
    StderrWriter.getInstance().setJsonEnabled(file.log().format() == LogSettings.Format.JSON);
    Rate rate = file.log().refusalRate();
    RefusalLog log = refusalLog;
    if (rate != null && log == null) {
      refusalLog = new RefusalLog(rate, file.rules(), refusalStats, output, isOutputReady);
      LockSupport.unpark(summaryThread);
    } else if (rate != null && log != null) {
      log.applySettings(rate, file.rules());
    }
    refusalReporter.setRefusalLog(rate == null ? null : refusalLog);
  }

  void subscribeToEngine() {
    engine.addListener(this);
    engine.setRefusalObserverFactory(refusalReporter);
  }

  /** Runs {@code listener} once a second, on the summary thread. */
  public void addTickListener(Runnable listener) {
    tickListeners.add(listener);
  }

  public RefusalStats getRefusalStats() {
    return refusalStats;
  }

  @Override
  public void onRefusal(ActiveRule rule, Refusal refusal, String key) {
    refusalStats.recordRefusal(rule, refusal.reason(), key);
  }

  @Override
  public void onBan(ActiveRule rule, String key, long durationMicros) {
    if (banLimiter.tryAcquire()) {
      boolean shadow = !rule.isEnforcedForKey(key);
      String verb = shadow ? " would have banned " : " banned ";
      String duration =
          DurationFormat.format(Duration.ofMillis(durationMicros / Clock.MICROS_PER_MILLI));
      String ruleName = rule.getRule().name();
      String displayKey = rule.formatKey(key);
      output.accept(
          new LogEvent(Level.INFO, "Rule " + ruleName + verb + displayKey + " for " + duration)
              .addField("event.action", shadow ? "shadow_banned" : "banned")
              .addField("rule.name", ruleName)
              .addField("weir.key", displayKey));
    }
  }

  @Override
  public void onBreakerTransition(
      String ruleName, BreakerId id, BreakerState from, BreakerState to, String reason) {
    if (transitionLimiter.tryAcquire()) {
      String breakerName = ruleName + (id.label().isEmpty() ? "" : " (" + id.label() + ")");
      Level level = to == BreakerState.OPEN ? Level.WARN : Level.INFO;
      output.accept(
          new LogEvent(level, "Breaker " + breakerName + " is " + to + ": " + reason)
              .addField("event.action", "breaker_" + to.name().toLowerCase(Locale.ROOT))
              .addField("rule.name", ruleName)
              .addField("weir.target", id.label()));
    }
  }

  /** Called once a second, on the summary thread. */
  void onTick() {
    summarizer.onTick(engine.getRules()).forEach(this::writeSummary);
    refusalStats.onTick(engine);
    tickListeners.forEach(Runnable::run);
    evictionSummarizer.onTick().ifPresent(this::writeWarning);
    if (++tickCount % UNLOGGED_REPORT_INTERVAL_SECONDS == 0) {
      reportUnloggedRefusals();
    }
    for (LogRateLimiter limiter : List.of(transitionLimiter, banLimiter, summaryLimiter)) {
      limiter.onTick().ifPresent(this::writeWarning);
    }
  }

  /** Called on the summary thread, with the time since the previous call. */
  void writeRefusalLines(long elapsedNanos) {
    RefusalLog log = refusalLog;
    if (log != null) {
      log.writeDueLines(elapsedNanos);
    }
  }

  private void reportUnloggedRefusals() {
    long newCount = refusalStats.getUnloggedCount() - reportedUnloggedCount;
    if (newCount > 0) {
      reportedUnloggedCount += newCount;
      writeWarning(
          "Did not log "
              + newCount
              + " refusals, because too many keys were waiting for a line; raise log.refusals");
    }
  }

  private void writeSummary(LogEvent summary) {
    if (summaryLimiter.tryAcquire()) {
      output.accept(summary);
    }
  }

  private void writeWarning(String message) {
    output.accept(new LogEvent(Level.WARN, message));
  }

  private void runSummaryLoop() {
    while (!shuttingDown) {
      try {
        writeRefusalLinesUntil(System.nanoTime() + TICK_NANOS);
        onTick();
      } catch (OutOfMemoryError e) {
        // The application has exhausted the heap. Logging must resume when it recovers.
      }
    }
    summarizer.flushSummaries(engine.getRules()).forEach(this::writeSummary);
    evictionSummarizer.flushSummary().ifPresent(this::writeWarning);
    RefusalLog log = refusalLog;
    while (log != null && log.flushLines()) {
      // If stderr stays blocked, the shutdown hook stops waiting for this thread.
      LockSupport.parkNanos(REFUSAL_LOG_INTERVAL_NANOS);
    }
  }

  private void writeRefusalLinesUntil(long deadlineNanos) {
    while (!shuttingDown && deadlineNanos - System.nanoTime() > 0) {
      // Clears the interrupt flag, with which parkNanos would return immediately.
      boolean unused = Thread.interrupted();
      long maxParkNanos = refusalLog == null ? TICK_NANOS : REFUSAL_LOG_INTERVAL_NANOS;
      LockSupport.parkNanos(Math.min(deadlineNanos - System.nanoTime(), maxParkNanos));
      long nowNanos = System.nanoTime();
      writeRefusalLines(nowNanos - lastRefusalWriteNanos);
      lastRefusalWriteNanos = nowNanos;
    }
  }

  private void stopSummaryThread() {
    shuttingDown = true;
    LockSupport.unpark(summaryThread);
    try {
      summaryThread.join(SHUTDOWN_TIMEOUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
