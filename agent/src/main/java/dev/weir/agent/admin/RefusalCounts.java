package dev.weir.agent.admin;

import dev.weir.agent.admin.StatusDocument.RefusalsJson;
import dev.weir.rules.call.Refusal.Reason;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.RefusalCause;
import dev.weir.rules.engine.RuleCounters;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Lists a rule's refusals by limit and reason, for the metrics and {@code /status}. */
final class RefusalCounts {
  private RefusalCounts() {}

  /**
   * Includes the causes that the rule's settings allow and that have not occurred, because
   * Prometheus sees no increase in the first sample of a series.
   */
  static List<RefusalsJson> listCounts(ActiveRule activeRule) {
    RuleCounters counters = activeRule.getCounters();
    Set<RefusalCause> causes = listConfiguredCauses(activeRule.getRule());
    causes.addAll(counters.listRecordedCauses());
    return causes.stream()
        .map(cause ->
            new RefusalsJson(
                cause.limitName(),
                cause.reason().getLabel(),
                counters.getRefusalCount(cause, /* shadow= */ false),
                counters.getRefusalCount(cause, /* shadow= */ true)))
        .toList();
  }

  private static Set<RefusalCause> listConfiguredCauses(Rule rule) {
    Set<RefusalCause> causes = new LinkedHashSet<>();
    for (Limit limit : rule.limits()) {
      causes.add(new RefusalCause(limit.name(), Reason.LIMIT));
      if (limit.banDuration() != null) {
        causes.add(new RefusalCause(limit.name(), Reason.BAN));
      }
    }
    if (rule.breaker() != null) {
      causes.add(new RefusalCause("", Reason.BREAKER));
    }
    if (rule.concurrency() != null) {
      causes.add(new RefusalCause("", Reason.CONCURRENCY));
    }
    return causes;
  }
}
