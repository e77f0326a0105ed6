package dev.weir.agent.cli;

import dev.weir.agent.cli.replay.ReplayReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats a {@link ReplayReport} as text. */
final class ReportFormatter {
  private ReportFormatter() {}

  static List<String> formatReport(ReplayReport report) {
    List<String> lines = new ArrayList<>();
    lines.add(
        TextFormat.formatCount(report.requests(), "request")
            + (report.from() == null ? "" : " from " + report.from() + " to " + report.to())
            + ", "
            + formatWithPercentage(report.refused(), report.requests())
            + " refused.");
    addSkippedLines(report.unreadable(), "unreadable", lines);
    describeUnreadableLines(report).forEach(line -> lines.add("  " + line));
    addSkippedLines(
        report.late(),
        "too far out of order (pass each log as its own argument instead of concatenating them)",
        lines);
    report
        .rules()
        .forEach((name, rule) -> {
          lines.addAll(List.of("", name));
          describeRule(rule).forEach(line -> lines.add("  " + line));
        });
    return lines;
  }

  /**
   * Returns one line for each cause, with the position of the first log line that it applies to.
   */
  static List<String> describeUnreadableLines(ReplayReport report) {
    List<String> lines = new ArrayList<>();
    report
        .unreadableByCause()
        .forEach((cause, skipped) ->
            lines.add(
                skipped.first()
                    + (skipped.lines() > 1
                        ? " and " + TextFormat.formatNumber(skipped.lines() - 1) + " more"
                        : "")
                    + ": "
                    + cause
                    + "."));
    return lines;
  }

  private static void addSkippedLines(
      ReplayReport.SkippedLines skipped, String reason, List<String> lines) {
    if (skipped.lines() > 0) {
      lines.add(
          "Skipped "
              + TextFormat.formatCount(skipped.lines(), "line")
              + " as "
              + reason
              + ", the first at "
              + skipped.first()
              + ".");
    }
  }

  private static List<String> describeRule(ReplayReport.RuleReport report) {
    if (!(report instanceof ReplayReport.EvaluatedRule rule)) {
      return List.of("Not evaluated: " + ((ReplayReport.SkippedRule) report).reason() + ".");
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        TextFormat.formatNumber(rule.matched())
            + " matched, "
            + formatWithPercentage(rule.refused(), rule.matched())
            + (rule.shadow() ? " would be refused outside shadow mode." : " refused."));
    if (!rule.shadow() && rule.shadowRefused() > 0) {
      lines.add(
          "It is enforced for "
              + rule.mode()
              + " of keys, and would refuse "
              + formatWithPercentage(rule.shadowRefused(), rule.matched())
              + " more for the others.");
    }
    lines.addAll(describeRefusedKeys(rule));
    rule.limits().stream()
        .filter(limit -> limit.keys() > 0)
        .map(ReportFormatter::describeRecommendation)
        .forEach(lines::add);
    rule.notes().forEach(note -> lines.add("Note: " + note + "."));
    return List.copyOf(lines);
  }

  private static List<String> describeRefusedKeys(ReplayReport.EvaluatedRule rule) {
    List<String> lines = new ArrayList<>();
    if (!rule.mostRefused().isEmpty()) {
      lines.add(
          "Most refused, of "
              + (rule.partial() ? "more than " : "")
              + TextFormat.formatCount(rule.refusedKeys(), "key")
              + ":");
    }
    rule.mostRefused()
        .forEach(key ->
            lines.add(
                "%12s  %s%s"
                    .formatted(
                        TextFormat.formatNumber(key.refused()),
                        key.key(),
                        key.shadow() && !rule.shadow() ? " (shadow mode)" : "")));
    return lines;
  }

  private static String describeRecommendation(ReplayReport.LimitReport limit) {
    String keys = (limit.sampled() ? "about " : "") + TextFormat.formatCount(limit.keys(), "key");
    return "Instead of %s, the lowest rate with no refusals for 99%% of %s is %s; for 99.9%% it is %s."
        .formatted(
            limit.rate(), keys, formatRate(limit.rateFor99()), formatRate(limit.rateFor999()));
  }

  private static String formatRate(@Nullable String rate) {
    return rate == null ? "none, without a larger burst or queue" : rate;
  }

  private static String formatWithPercentage(long count, long total) {
    return TextFormat.formatNumber(count)
        + (count == 0 ? "" : String.format(Locale.ROOT, " (%.2f%%)", 100.0 * count / total));
  }
}
