package dev.weir.agent.log;

import dev.weir.agent.isolation.LogEvent;
import dev.weir.agent.log.RefusalStats.RefusedKeyCount;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.RuleCounters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.slf4j.event.Level;

/**
 * Formats summaries of each rule's refusals: one within a second of the first refusal, and then at
 * most one a minute. Only the log's writer thread uses it.
 */
final class RefusalSummarizer {
  private static final int SUMMARY_INTERVAL_SECONDS = 60;

  /** A rule's cumulative counts at the time of a summary. */
  private record Checkpoint(long refused, long shadowRefused, long elapsedSeconds) {}

  private static final Checkpoint INITIAL_CHECKPOINT =
      new Checkpoint(0, 0, -SUMMARY_INTERVAL_SECONDS);

  private final RefusalStats refusalStats;
  private final Map<RuleCounters, Checkpoint> checkpoints = new WeakHashMap<>();
  private long elapsedSeconds;

  RefusalSummarizer(RefusalStats refusalStats) {
    this.refusalStats = refusalStats;
  }

  /** Called once a second. Returns the summaries that are due. */
  List<LogEvent> onTick(List<ActiveRule> rules) {
    elapsedSeconds++;
    return collectSummaries(rules, SUMMARY_INTERVAL_SECONDS);
  }

  /** Returns summaries of all unreported refusals, whether or not they are due. */
  List<LogEvent> flushSummaries(List<ActiveRule> rules) {
    return collectSummaries(rules, 0);
  }

  private List<LogEvent> collectSummaries(List<ActiveRule> rules, int minIntervalSeconds) {
    List<LogEvent> summaries = new ArrayList<>();
    for (ActiveRule rule : rules) {
      Checkpoint previous = checkpoints.getOrDefault(rule.getCounters(), INITIAL_CHECKPOINT);
      if (elapsedSeconds - previous.elapsedSeconds >= minIntervalSeconds) {
        addSummaries(rule, previous, summaries);
      }
    }
    return summaries;
  }

  private void addSummaries(ActiveRule rule, Checkpoint previous, List<LogEvent> summaries) {
    RuleCounters counters = rule.getCounters();
    Checkpoint current =
        new Checkpoint(
            counters.getRefusedCount(), counters.getShadowRefusedCount(), elapsedSeconds);
    if (current.refused > previous.refused) {
      summaries.add(createSummary(rule, /* shadow= */ false, current.refused - previous.refused));
      checkpoints.put(counters, current);
    }
    if (current.shadowRefused > previous.shadowRefused) {
      summaries.add(
          createSummary(rule, /* shadow= */ true, current.shadowRefused - previous.shadowRefused));
      checkpoints.put(counters, current);
    }
  }

  private LogEvent createSummary(ActiveRule rule, boolean shadow, long callCount) {
    String verb = shadow ? "would have refused" : "refused";
    String calls = callCount == 1 ? "1 call" : callCount + " calls";
    String reasonClause =
        refusalStats.getLatestReason(rule).map(reason -> ": " + reason.getDescription()).orElse("");
    List<RefusedKeyCount> keys =
        refusalStats.getMostRefusedKeys(rule, RefusedKeySampler.MAX_KEYS).stream()
            .filter(key -> key.shadow() == shadow)
            .toList();
    String keyClause = keys.isEmpty() ? "" : "; its most refused key is " + keys.get(0).key();
    String ruleName = rule.getRule().name();
    String message =
        "Rule %s %s %s in the last minute%s%s"
            .formatted(ruleName, verb, calls, reasonClause, keyClause);
    return new LogEvent(Level.INFO, message)
        .addField("event.action", "refusal_summary")
        .addField("rule.name", ruleName);
  }
}
