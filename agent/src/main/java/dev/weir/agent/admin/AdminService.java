package dev.weir.agent.admin;

import dev.weir.agent.coverage.TrafficMonitor;
import dev.weir.rules.model.AdminSettings;
import dev.weir.rules.util.DaemonThreads;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an {@link AdminServer} bound to the configured address, and collects the statistics that it
 * serves. No method blocks: binding and closing run on the service's own thread.
 */
public final class AdminService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AdminService.class);

  /**
   * Binding a port makes the JVM read its network properties, which an application may still set at
   * the start of {@code main}.
   */
  private static final long INITIAL_DELAY_MILLIS = 1_000;

  private static final long RETRY_INTERVAL_MILLIS = 2_000;

  private final AdminDataSources sources;
  private final TrafficMonitor traffic;
  private final BreakerMetrics breakerMetrics;
  private final DecisionRateHistory history;
  private final RecentBans bans;
  private final ScheduledThreadPoolExecutor executor =
      new ScheduledThreadPoolExecutor(1, task -> DaemonThreads.newThread("weir-admin", task));

  /** Null after {@link #close}. */
  private volatile @Nullable AdminSettings requestedSettings;

  // Confined to the executor's thread.
  private @Nullable AdminSettings attemptedSettings;
  private @Nullable AdminServer server;

  @SuppressWarnings("FutureReturnValueIgnored")
  public AdminService(AdminDataSources sources, AdminSettings settings) {
    this.sources = sources;
    requestedSettings = settings;
    breakerMetrics = new BreakerMetrics(sources.engine());
    history = new DecisionRateHistory(sources.engine(), sources.clock());
    bans = new RecentBans(sources.engine(), sources.clock());
    traffic = new TrafficMonitor(sources.engine().getRuleFile().rules());
    sources.engine().setTrafficObserver(traffic);
    sources.engine().addListener(traffic);
    sources.engine().addListener(breakerMetrics);
    sources.engine().addListener(bans);
    executor.scheduleWithFixedDelay(
        this::reconcileServer, INITIAL_DELAY_MILLIS, RETRY_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    executor.scheduleWithFixedDelay(traffic::onTick, 1, 1, TimeUnit.SECONDS);
    executor.scheduleWithFixedDelay(bans::onTick, 1, 1, TimeUnit.SECONDS);
    executor.scheduleWithFixedDelay(
        this::sampleHistory,
        DecisionRateHistory.SAMPLE_INTERVAL_SECONDS,
        DecisionRateHistory.SAMPLE_INTERVAL_SECONDS,
        TimeUnit.SECONDS);
  }

  /** Drops obsolete statistics, and restarts the server if {@code settings} have changed. */
  public void onRulesReloaded(AdminSettings settings) {
    traffic.onRulesReloaded(sources.engine().getRuleFile().rules());
    breakerMetrics.removeObsoleteRules();
    bans.removeObsoleteRules();
    requestedSettings = settings;
    executor.execute(this::reconcileServer);
  }

  @Override
  public void close() {
    sources.engine().setTrafficObserver(null);
    sources.engine().removeListener(traffic);
    sources.engine().removeListener(breakerMetrics);
    sources.engine().removeListener(bans);
    requestedSettings = null;
    executor.execute(this::reconcileServer);
    executor.shutdown();
  }

  /** Starts, restarts or stops the server so that it matches {@link #requestedSettings}. */
  private void reconcileServer() {
    AdminSettings settings = requestedSettings;
    boolean settingsChanged = !Objects.equals(settings, attemptedSettings);
    attemptedSettings = settings;
    if (settingsChanged && server != null) {
      server.close();
      server = null;
    }
    if (server == null && settings != null) {
      startServer(settings, /* logFailure= */ settingsChanged);
    }
  }

  private void startServer(AdminSettings settings, boolean logFailure) {
    try {
      AdminRouter router =
          new AdminRouter(
              new MetricsCollector(sources, breakerMetrics),
              new StatusCollector(sources, history, traffic, bans));
      server = AdminServer.start(settings, router);
      LOG.info("Dashboard at {}/ and metrics at {}/metrics", server.getUrl(), server.getUrl());
    } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
      if (logFailure) {
        LOG.warn(
            "Cannot open the admin port {}:{}; retrying every {} ms",
            settings.host(),
            settings.port(),
            RETRY_INTERVAL_MILLIS,
            e);
      }
    }
  }

  private void sampleHistory() {
    try {
      history.recordSample();
    } catch (OutOfMemoryError e) {
      // The application has exhausted the heap. Rethrowing would cancel all later samples.
    }
  }
}
