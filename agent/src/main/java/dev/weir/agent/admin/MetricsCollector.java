package dev.weir.agent.admin;

import dev.weir.agent.admin.StatusDocument.RefusalsJson;
import dev.weir.agent.coverage.CoverageGap;
import dev.weir.agent.isolation.StderrWriter;
import dev.weir.agent.redis.MemoryStatus;
import dev.weir.agent.redis.RedisStores;
import dev.weir.agent.redis.client.RedisHealth;
import dev.weir.agent.reload.ReloadStatus;
import dev.weir.rules.concurrency.ConcurrencyLimiter;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.RetryResult;
import dev.weir.rules.engine.RuleCounters;
import dev.weir.rules.limit.KeyStateCache;
import dev.weir.rules.limit.escrow.EscrowCounters;
import dev.weir.rules.model.Lookup;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Builds the response to {@code /metrics}. It reads counters that the engine keeps anyway, so
 * metrics add no cost to a call.
 */
final class MetricsCollector {
  private final AdminDataSources sources;
  private final BreakerMetrics breakerMetrics;

  MetricsCollector(AdminDataSources sources, BreakerMetrics breakerMetrics) {
    this.sources = sources;
    this.breakerMetrics = breakerMetrics;
  }

  AdminResponse createResponse() {
    MetricSnapshotsBuilder metrics = new MetricSnapshotsBuilder();
    for (ActiveRule rule : sources.engine().getRules()) {
      addDecisionMetrics(metrics, rule);
      addRefusalMetrics(metrics, rule);
      addConcurrencyMetrics(metrics, rule);
      addRetryMetrics(metrics, rule);
      if (rule.getRule().breaker() != null) {
        breakerMetrics
            .getStateCounts(rule)
            .forEach(counts -> addBreakerMetrics(metrics, rule.getRule().name(), counts));
      }
    }
    sources.redisStores().get().ifPresent(stores -> addRedisMetrics(metrics, stores));
    addKeyMetrics(metrics);
    addReloadMetrics(metrics, sources.reloadStatus().get());
    for (Lookup lookup : sources.engine().getRuleFile().lookups()) {
      metrics
          .getGauge("weir_lookup_keys", "The keys in a lookup's active table.")
          .addSample(lookup.getRowCount(), "lookup", lookup.getName());
    }
    addAgentMetrics(metrics);
    return metrics.buildResponse();
  }

  private static void addDecisionMetrics(MetricSnapshotsBuilder metrics, ActiveRule rule) {
    String ruleName = rule.getRule().name();
    RuleCounters counters = rule.getCounters();
    metrics
        .getCounter("weir_decisions", "Calls that a rule allowed, refused, or would have refused.")
        .addSample(counters.getAllowedCount(), "rule", ruleName, "outcome", "allowed")
        .addSample(counters.getRefusedCount(), "rule", ruleName, "outcome", "refused")
        .addSample(counters.getShadowRefusedCount(), "rule", ruleName, "outcome", "shadow_refused");
    metrics
        .getGauge("weir_enforced_ratio", "The fraction of a rule's keys for which it is enforced.")
        .addSample(rule.getRule().enforcedPercent() / 100, "rule", ruleName);
    metrics
        .getCounter("weir_wait_seconds", "Total time that calls were delayed by a limit.")
        .addSample(
            counters.getTotalDelayMicros() / (double) Clock.MICROS_PER_SECOND, "rule", ruleName);
  }

  private static void addRefusalMetrics(MetricSnapshotsBuilder metrics, ActiveRule rule) {
    for (RefusalsJson counts : RefusalCounts.listCounts(rule)) {
      String[] labels = {
        "rule", rule.getRule().name(), "limit", counts.limit(), "reason", counts.reason()
      };
      metrics
          .getCounter("weir_refusals", "Calls that a rule refused, by limit and reason.")
          .addSample(counts.refused(), labels);
      metrics
          .getCounter(
              "weir_shadow_refusals", "Calls that a rule would have refused, by limit and reason.")
          .addSample(counts.shadowRefused(), labels);
    }
  }

  private static void addRetryMetrics(MetricSnapshotsBuilder metrics, ActiveRule rule) {
    String ruleName = rule.getRule().name();
    RuleCounters counters = rule.getCounters();
    if (rule.getRule().retry() != null) {
      for (RetryResult result : RetryResult.values()) {
        metrics
            .getCounter("weir_retries", "Retries that were sent or dropped, by result.")
            .addSample(
                counters.getRetryCount(result),
                "rule",
                ruleName,
                "result",
                result.name().toLowerCase(Locale.ROOT));
      }
    }
    if (rule.getRule().getFailureFallback() != null) {
      metrics
          .getCounter("weir_failure_fallbacks", "Failed calls that received the rule's fallback.")
          .addSample(counters.getFailureFallbackCount(), "rule", ruleName);
    }
  }

  private static void addConcurrencyMetrics(MetricSnapshotsBuilder metrics, ActiveRule rule) {
    ConcurrencyLimiter concurrencyLimiter = rule.getConcurrencyLimiter();
    if (concurrencyLimiter != null) {
      String ruleName = rule.getRule().name();
      metrics
          .getGauge("weir_calls_in_flight", "Calls in flight, summed over all keys.")
          .addSample(concurrencyLimiter.getInFlightCount(), "rule", ruleName);
      metrics
          .getGauge("weir_concurrency_limit", "Maximum calls in flight for one key.")
          .addSample(concurrencyLimiter.getLimit(), "rule", ruleName);
      metrics
          .getGauge("weir_calls_queued", "Calls that wait for a concurrency permit.")
          .addSample(concurrencyLimiter.getQueuedCount(), "rule", ruleName);
    }
  }

  private static void addBreakerMetrics(
      MetricSnapshotsBuilder metrics, String ruleName, BreakerMetrics.StateCounts counts) {
    String[] labels = {
      "rule",
      ruleName,
      "target",
      counts.target(),
      "state",
      counts.state().name().toLowerCase(Locale.ROOT)
    };
    metrics
        .getGauge("weir_breaker_state", "Breakers in each state.")
        .addSample(counts.breakerCount(), labels);
    metrics
        .getCounter("weir_breaker_transitions", "Breaker transitions into each state.")
        .addSample(counts.transitionCount(), labels);
  }

  private void addRedisMetrics(MetricSnapshotsBuilder metrics, RedisStores stores) {
    for (ActiveRule rule : sources.engine().getRules()) {
      metrics
          .getCounter(
              "weir_on_failure_decisions", "Calls that on-failure decided instead of Redis.")
          .addSample(rule.getCounters().getOnFailureCount(), "rule", rule.getRule().name());
    }
    EscrowCounters escrow = stores.getEscrowCounters();
    long roundTripCount = escrow.getRoundTripDecisionCount();
    metrics
        .getCounter("weir_shared_decisions", "Calls that shared limits decided, not by on-failure.")
        .addSample(roundTripCount + escrow.getInProcessDecisionCount());
    metrics
        .getCounter("weir_shared_round_trip_decisions", "Those of them that waited for Redis.")
        .addSample(roundTripCount);
    metrics
        .getCounter(
            "weir_recalls",
            "Recalls of a key's escrow shares or leases that this process received.")
        .addSample(escrow.getRecallCount());
    MemoryStatus memory = stores.getMemoryStatus();
    metrics
        .getGauge("weir_redis_full", "1 while Redis is too full for new keys.")
        .addSample(memory.isFull() ? 1 : 0);
    metrics
        .getCounter(
            "weir_redis_evictions", "Keys that Redis evicted, whether or not they were Weir's.")
        .addSample(memory.evictionCount());
    RedisHealth health = stores.getHealth();
    metrics
        .getCounter("weir_redis_outages", "Times that Redis became unavailable.")
        .addSample(health.outageCount());
    metrics
        .getGauge("weir_redis_up", "1 while Redis is available.")
        .addSample(health.available() ? 1 : 0);
    metrics.getCounter("weir_redis_calls", "Scripts sent to Redis.").addSample(health.callCount());
    metrics
        .getCounter("weir_redis_errors", "Scripts that failed or timed out.")
        .addSample(health.errorCount());
    metrics.addHistogram(
        "weir_redis_latency_seconds",
        "Round-trip time of Redis scripts.",
        RedisHealth.LATENCY_BOUNDS,
        Stream.concat(health.latencyCounts().stream(), Stream.of(health.callCount())).toList(),
        health.latencySum());
  }

  private void addKeyMetrics(MetricSnapshotsBuilder metrics) {
    KeyStateCache.CacheStats cacheStats = sources.engine().getKeyCacheStats();
    metrics.getGauge("weir_keys", "Keys held in memory.").addSample(cacheStats.keyCount());
    metrics
        .getGauge(
            "weir_keys_limit",
            "The max-keys setting, or the most keys that fit a tenth of the heap.")
        .addSample(cacheStats.maxKeys());
    metrics
        .getGauge("weir_keys_usage_ratio", "The used fraction of max-keys or of the heap bound.")
        .addSample(cacheStats.usedFraction());
    metrics
        .getCounter("weir_key_evictions", "Keys evicted to stay within max-keys or the heap bound.")
        .addSample(cacheStats.evictionCount());
    metrics
        .getCounter("weir_in_use_key_evictions", "Key evictions that reset a limit.")
        .addSample(cacheStats.inUseEvictionCount());
  }

  private static void addReloadMetrics(MetricSnapshotsBuilder metrics, ReloadStatus reload) {
    metrics
        .getCounter("weir_reloads", "Reloads of the rules file, by result.")
        .addSample(reload.reloadCount(), "result", "applied")
        .addSample(reload.failureCount(), "result", "failed");
    metrics
        .getGauge("weir_last_reload_successful", "1 if the active rules match the rules file.")
        .addSample(reload.isSuccessful() ? 1 : 0);
    metrics
        .getGauge("weir_rules_applied_timestamp_seconds", "When the active rules were applied.")
        .addSample(reload.appliedAt().toEpochMilli() / 1e3);
    metrics
        .getGauge("weir_rules_info", "The SHA-256 of the active rules file.")
        .addSample(1, "sha256", reload.sha256());
  }

  private void addAgentMetrics(MetricSnapshotsBuilder metrics) {
    metrics
        .getGauge("weir_build_info", "Weir's version.")
        .addSample(1, "version", sources.version());
    metrics
        .getCounter(
            "weir_faults", "Agent errors that made a call fail open or left a class unhooked.")
        .addSample(sources.agentErrorCount().getAsLong());
    metrics
        .getCounter(
            "weir_log_lines_dropped", "Log lines lost because stderr was blocked or closed.")
        .addSample(StderrWriter.getInstance().getDroppedCount());
    metrics
        .getCounter("weir_unlogged_refusals", "Refusals that the refusal log had no capacity for.")
        .addSample(sources.refusalStats().getUnloggedCount());
    List<CoverageGap> gaps = sources.coverageGaps().get();
    for (CoverageGap.Kind kind : CoverageGap.Kind.values()) {
      metrics
          .getGauge("weir_coverage_gaps", "Traffic that the rules appear to guard and do not.")
          .addSample(
              gaps.stream().filter(gap -> gap.kind() == kind).count(), "kind", kind.getLabel());
    }
    for (String library : sources.hookedLibraries().get()) {
      metrics
          .getGauge("weir_hook_info", "1 for each hooked library.")
          .addSample(1, "library", library);
    }
  }
}
