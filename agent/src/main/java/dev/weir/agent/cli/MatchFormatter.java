package dev.weir.agent.cli;

import dev.weir.rules.call.Call;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.CostResolver;
import dev.weir.rules.match.KeyFormatter;
import dev.weir.rules.match.KeyReader;
import dev.weir.rules.match.OverrideResolver;
import dev.weir.rules.match.PriorityMatcher;
import dev.weir.rules.match.RolloutSelector;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Priority;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Describes what a matching rule does with one call. */
final class MatchFormatter {
  private MatchFormatter() {}

  static List<String> describeMatch(Rule rule, Call call, TrustedProxies proxies) {
    List<String> lines = new ArrayList<>();
    rule.streamDeclaredSources()
        .filter(source -> source.lookup() != null)
        .distinct()
        .forEach(
            source -> lines.add(source + " is " + describeLookup(rule, source, call, proxies)));
    List<CallKey> keys = new KeyReader(rule, rule.key(), proxies).readKeys(call);
    if (keys.size() > KeyReader.MAX_KEYS_PER_CALL) {
      return List.of("refused: the call has more than " + KeyReader.MAX_KEYS_PER_CALL + " keys");
    }
    if (rule.isPartiallyEnforced()) {
      boolean enforced = new RolloutSelector(rule, proxies).isEnforced(call);
      lines.add(
          "mode: "
              + rule.formatMode()
              + ", which "
              + (enforced ? "includes" : "does not include")
              + " this call's key");
    }
    for (CallKey callKey : keys) {
      String key = callKey.key();
      lines.add(
          "key: "
              + (rule.key().isEmpty()
                  ? "none, so all calls share one quota"
                  : formatKey(new KeyFormatter(rule, rule.key()), key)));
      rule.limits()
          .forEach(limit -> lines.add("limit: " + describeLimit(rule, limit, key, call, proxies)));
    }
    if (rule.concurrency() != null && rule.concurrency().hasPriorities()) {
      Priority priority = new PriorityMatcher(rule, rule.concurrency(), proxies).findPriority(call);
      lines.add("priority: " + priority.name().toLowerCase(Locale.ROOT));
    }
    if (rule.timeout() != null) {
      lines.add("timeout: " + rule.timeout().formatYaml());
    }
    if (rule.retry() != null) {
      lines.add(
          "retry: "
              + (rule.retry().methods().contains(call.getHttpMethod())
                  ? "up to " + rule.retry().attempts() + " attempts"
                  : "none, because `methods` does not list " + call.getHttpMethod()));
    }
    if (rule.breaker() != null && !rule.breaker().key().isEmpty()) {
      List<Source> sources = rule.breaker().key();
      lines.add(
          "breaker key: "
              + formatKey(
                  new KeyFormatter(rule, sources),
                  new KeyReader(rule, sources, proxies).readKey(call)));
    }
    return List.copyOf(lines);
  }

  private static String describeLookup(
      Rule rule, Source source, Call call, TrustedProxies proxies) {
    KeyFormatter formatter = new KeyFormatter(rule, List.of(source));
    return new KeyReader(rule, List.of(source), proxies)
        .readKeys(call).stream()
            .map(key -> key.isMissingValue() ? "missing" : formatter.formatUnmasked(key.key()))
            .collect(Collectors.joining(" and "));
  }

  /**
   * Shows the key unmasked, since the user supplied it, and also as it appears in the agent's log.
   */
  private static String formatKey(KeyFormatter formatter, String key) {
    String masked = formatter.formatMasked(key);
    String unmasked = formatter.formatUnmasked(key);
    return unmasked + (masked.equals(unmasked) ? "" : " (logged as " + masked + ")");
  }

  private static String describeLimit(
      Rule rule, Limit limit, String key, Call call, TrustedProxies proxies) {
    OverrideResolver resolver =
        new OverrideResolver(rule, limit, proxies, LimitFormatter::getEpochMicros);
    RateOverride override = resolver.findOverride(key, call);
    String replacement = "";
    if (override != null && resolver.isInEffect(override)) {
      replacement =
          (override.rate() == null ? "unlimited" : override.rate())
              + " for this "
              + (limit.overridesBy() == null ? "key" : limit.overridesBy())
              + LimitFormatter.describeEnd(override)
              + ", instead of ";
    }
    long cost = resolver.getRate(override) == null ? 1 : new CostResolver(limit).resolveCost(call);
    return replacement
        + limit.rate()
        + (cost == 1 ? "" : "; this call costs " + TextFormat.formatNumber(cost));
  }
}
