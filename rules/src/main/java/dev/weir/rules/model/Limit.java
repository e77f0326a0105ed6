package dev.weir.rules.model;

import java.time.Duration;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One rate limit of a rule.
 *
 * @param name the rule's name, followed by the period if the rule has several limits, as in {@code
 *     api-1s}
 * @param burst the capacity of a token bucket; the rate's count for the other algorithms
 * @param timeZone that of calendar windows; null for UTC
 * @param overrides by the canonical value of {@code overridesBy}
 * @param overridesBy null if {@code overrides} is selected by the rule's key
 * @param costs the first entry that matches a call determines its cost
 * @param charge the responses that consume permits; null for all
 * @param namespace null to use the namespace of the {@code redis} section
 */
public record Limit(
    String name,
    Rate rate,
    Algorithm algorithm,
    long burst,
    Duration maxWait,
    int queueSize,
    @Nullable ZoneId timeZone,
    Map<String, RateOverride> overrides,
    @Nullable Source overridesBy,
    List<Cost> costs,
    @Nullable Charge charge,
    @Nullable Duration banDuration,
    boolean shared,
    @Nullable String namespace) {

  /** The number of permits that a call matching {@code pattern} consumes. */
  public record Cost(CallPattern pattern, long permits) {}

  /** Returns the limit's own rate, followed by the other distinct rates of its overrides. */
  public List<Rate> listRates() {
    if (overrides.isEmpty()) {
      return List.of(rate); // Linking a record's hashCode would lengthen the JVM's start.
    }
    Set<Rate> rates = new LinkedHashSet<>(List.of(rate));
    for (RateOverride override : overrides.values()) {
      if (override.rate() != null) {
        rates.add(override.rate());
      }
    }
    return List.copyOf(rates);
  }

  /** Returns the burst for {@code overrideRate}, with this limit's ratio of burst to count. */
  public long computeBurstFor(Rate overrideRate) {
    if (rate.count() == 0 || overrideRate.count() == 0) {
      return overrideRate.count();
    }
    return Math.max(1, Math.round((double) burst / rate.count() * overrideRate.count()));
  }
}
