package dev.weir.agent.cli.replay;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The result of a replay. The component names, including those of nested records, are the public
 * JSON field names.
 *
 * @param refused the number of requests that enforced rules refused
 * @param skipped the number of lines that were {@code unreadable} or {@code late}
 * @param from the timestamp of the first request; null if there was none
 */
public record ReplayReport(
    long requests,
    long refused,
    long skipped,
    @Nullable String from,
    @Nullable String to,
    SkippedLines unreadable,
    Map<String, SkippedLines> unreadableByCause,
    SkippedLines late,
    Map<String, RuleReport> rules) {

  /** The number of lines skipped for one reason, and the first of them as {@code FILE:LINE}. */
  public record SkippedLines(long lines, @Nullable String first) {}

  /** The result for one rule. */
  public sealed interface RuleReport {}

  /** A rule that cannot be evaluated from the logs. {@code judged} is always false. */
  public record SkippedRule(boolean judged, String reason) implements RuleReport {}

  /**
   * A rule that was evaluated. {@code judged} is always true.
   *
   * @param refused for a shadow rule, the number of requests that it would have refused
   * @param shadowRefused the requests that it would have refused had it been enforced for their
   *     keys
   * @param partial true if keys were evicted, so that the counts by key are lower bounds
   */
  public record EvaluatedRule(
      boolean judged,
      boolean shadow,
      String mode,
      long matched,
      long refused,
      long shadowRefused,
      long refusedKeys,
      boolean partial,
      List<KeyReport> mostRefused,
      List<LimitReport> limits,
      List<String> notes)
      implements RuleReport {}

  /**
   * The refusals of one key, which is masked as in the agent's log. They are not enforced if {@code
   * shadow} is true.
   */
  public record KeyReport(String key, long refused, boolean shadow) {}

  /**
   * The lowest rates at which 99% and 99.9% of a limit's keys would have had no refusals.
   *
   * @param sampled true if the figures are estimated from a sample of the keys
   * @param rateFor99 null if there were no keys, or no rate suffices without a larger burst or
   *     queue
   */
  public record LimitReport(
      String rate,
      long keys,
      boolean sampled,
      @Nullable String rateFor99,
      @Nullable String rateFor999) {}
}
