package dev.weir.agent.cli.replay;

import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.RuleCounters;
import dev.weir.rules.match.KeyReader;
import dev.weir.rules.match.OverrideResolver;
import dev.weir.rules.match.RuleMatcher;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.stream.Stream;

/** Collects one rule's statistics during a replay. */
final class RuleReplayStats {
  private static final int MAX_REPORTED_KEYS = 10;

  private final RefusedKeyCounter refusedKeys = new RefusedKeyCounter();
  private final ActiveRule activeRule;
  private final RuleMatcher matcher;
  private final KeyReader keyReader;
  private final List<RateRecommender> recommenders;

  RuleReplayStats(ActiveRule activeRule, TrustedProxies proxies, Clock clock) {
    Rule rule = activeRule.getRule();
    this.activeRule = activeRule;
    matcher = new RuleMatcher(rule, proxies);
    keyReader = new KeyReader(rule, rule.key(), proxies);
    recommenders =
        rule.limits().stream()
            .map(limit ->
                new RateRecommender(
                    limit, new OverrideResolver(rule, limit, proxies, clock::nowEpochMicros)))
            .toList();
  }

  /** Adds {@code request} to the rate recommendations if it matches, even if a rule refuses it. */
  void recordRequest(LoggedRequest request) {
    if (!recommenders.isEmpty() && matcher.matches(request)) {
      String key = keyReader.readKey(request);
      for (RateRecommender recommender : recommenders) {
        recommender.recordRequest(key, request);
      }
    }
  }

  void recordRefusal(String key) {
    refusedKeys.recordRefusal(key);
  }

  Stream<MemoryBounded> streamKeyStats() {
    return Stream.concat(Stream.of(refusedKeys), recommenders.stream());
  }

  ReplayReport.EvaluatedRule createReport(List<String> caveats) {
    RuleCounters counters = activeRule.getCounters();
    boolean shadow = activeRule.getRule().mode() == Rule.Mode.SHADOW;
    return new ReplayReport.EvaluatedRule(
        /* judged= */ true,
        shadow,
        activeRule.getRule().formatMode(),
        counters.getMatchedCount(),
        shadow ? counters.getShadowRefusedCount() : counters.getRefusedCount(),
        counters.getShadowRefusedCount(),
        refusedKeys.getKeyCount(),
        refusedKeys.hasEvictedKeys(),
        activeRule.getRule().key().isEmpty() ? List.of() : listMostRefusedKeys(),
        recommenders.stream().map(RateRecommender::createReport).toList(),
        caveats);
  }

  private List<ReplayReport.KeyReport> listMostRefusedKeys() {
    return refusedKeys.getMostRefused(MAX_REPORTED_KEYS).stream()
        .map(entry ->
            new ReplayReport.KeyReport(
                activeRule.formatKey(entry.item()),
                entry.count(),
                !activeRule.isEnforcedForKey(entry.item())))
        .toList();
  }
}
