package dev.weir.agent.admin;

import dev.weir.agent.coverage.DestinationCounts.DestinationCount;
import dev.weir.agent.coverage.RouteCount;
import dev.weir.agent.log.RefusalStats.RefusedKeyCount;
import dev.weir.rules.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The JSON document at {@code /status}. The component names of these records are its public field
 * names, and must not change. Times are in milliseconds since the epoch.
 *
 * @param mode the top-level mode of the rules file
 * @param faults the number of agent errors
 */
record StatusDocument(
    String version,
    long time,
    String mode,
    ReloadJson reload,
    @Nullable RedisJson redis,
    KeysJson keys,
    long faults,
    CoverageJson coverage,
    List<RuleJson> rules) {

  /**
   * The state of the rules file.
   *
   * @param faults the errors of the last reload; empty if it was applied
   */
  record ReloadJson(
      String file,
      List<String> includedFiles,
      String sha256,
      long appliedAt,
      long attemptedAt,
      long reloads,
      long failures,
      List<String> faults,
      List<LookupJson> lookups) {}

  record LookupJson(String name, int keys) {}

  /**
   * The state of the Redis connection.
   *
   * @param reason why Redis, or one of its shards, is unavailable
   * @param onFailure the {@code on-failure} setting
   * @param full whether Redis is too full for new keys
   * @param evictions the keys that Redis has evicted, whether or not they were Weir's
   * @param inProcessDecisions the calls that shared limits decided with no round trip
   */
  record RedisJson(
      boolean up,
      @Nullable String reason,
      String namespace,
      String onFailure,
      long calls,
      long errors,
      double meanLatencyMillis,
      long outages,
      boolean full,
      long evictions,
      long inProcessDecisions,
      long roundTripDecisions,
      long recalls) {}

  /**
   * The keys in this process's memory.
   *
   * @param usage the used fraction of {@code max-keys} or of the heap bound
   * @param evictedInUse the evictions that reset a limit
   */
  record KeysJson(int held, int max, double usage, long evicted, long evictedInUse) {}

  /**
   * The hooked libraries, the rules that no call has matched, the destinations with no rule, and
   * all the routes and destinations that were seen.
   */
  record CoverageJson(
      List<String> hooks,
      List<String> neverMatched,
      List<DestinationCount> unguardedHosts,
      List<DestinationCount> unguardedDatabases,
      List<RouteCount> routes,
      List<DestinationCount> hosts,
      List<DestinationCount> databases,
      List<GapJson> gaps) {}

  record GapJson(String kind, String message) {}

  /**
   * The refusals of one cause within a rule.
   *
   * @param limit empty unless a rate limit is the cause
   */
  record RefusalsJson(String limit, String reason, long refused, long shadowRefused) {}

  /**
   * One rule.
   *
   * @param mode as in the rules file, and capped by its top-level mode
   * @param options the conditions, the concurrency queue, the priorities and the fallback
   * @param lastRefusedAt accurate to one sample interval; null if no call has been refused
   * @param onFailure the calls that {@code on-failure} decided
   * @param history null unless a {@code history} query parameter names the rule
   */
  record RuleJson(
      String name,
      String mode,
      double enforcedPercent,
      String kind,
      List<String> patterns,
      List<String> key,
      List<String> guards,
      List<LimitJson> limits,
      List<String> options,
      OutcomesJson<Long> total,
      OutcomesJson<Double> perSecond,
      @Nullable Long lastRefusedAt,
      @Nullable Long lastShadowRefusedAt,
      List<RefusalsJson> refusals,
      long onFailure,
      long failureFallbacks,
      @Nullable RetriesJson retries,
      @Nullable InFlightJson inFlight,
      @Nullable BreakersJson breakers,
      List<RefusedKeyCount> mostRefused,
      List<BanJson> bans,
      @Nullable List<PointJson> history) {}

  /**
   * One rate limit.
   *
   * @param burst null if it equals the rate's count
   * @param renewsAt the end of the current window; null unless the limit is a fixed window
   * @param overrides a bounded selection of the {@code overrideCount} overrides
   */
  record LimitJson(
      String name,
      String rate,
      String algorithm,
      @Nullable Long burst,
      @Nullable String maxWait,
      int queue,
      @Nullable String ban,
      @Nullable Long renewsAt,
      @Nullable String timeZone,
      @Nullable String overridesBy,
      int overrideCount,
      List<OverrideJson> overrides) {}

  record OverrideJson(String value, String rate, @Nullable Long until) {}

  /**
   * A banned key.
   *
   * @param until an upper bound if another process started the ban
   * @param shadow true if the rule is not enforced for the key
   */
  record BanJson(String key, long until, boolean shadow) {}

  record OutcomesJson<N extends Number>(N allowed, N refused, N shadowRefused) {}

  record RetriesJson(long sent, long shadow, long budgetExhausted, long refused) {}

  record PointJson(long time, OutcomesJson<Double> perSecond) {}

  record InFlightJson(int calls, int limit, int queued) {}

  /**
   * The number of a rule's breakers in each state.
   *
   * @param forcedState the {@code state} setting, which also applies to future breakers
   * @param listed a bounded selection: open breakers first, then half-open, then closed
   */
  record BreakersJson(
      long closed,
      long open,
      long halfOpen,
      @Nullable String forcedState,
      List<BreakerJson> listed) {}

  /**
   * One breaker.
   *
   * @param reason why it last opened
   * @param since when it entered {@code state}
   */
  record BreakerJson(String target, String state, String reason, long since) {}

  /** Converts a reading of {@code clock} to this document's time format. */
  static long toEpochMillis(Clock clock, long timeMicros) {
    return (timeMicros + clock.getWallOffsetMicros()) / Clock.MICROS_PER_MILLI;
  }
}
