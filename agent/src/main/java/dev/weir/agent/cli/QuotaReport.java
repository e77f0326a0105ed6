package dev.weir.agent.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The output of {@code quota}. The components of these records are the fields of its JSON.
 *
 * @param key masked; empty if the rule has no key
 * @param action {@code reset}, {@code unban} or null
 * @param hasState false if the key has its whole quota and no ban under every limit
 */
record QuotaReport(
    String rule, String key, @Nullable String action, boolean hasState, List<LimitQuota> limits)
    implements RedisCommand.CommandReport {

  /**
   * The key's quota under one rate of one limit. The numbers are null if Redis does not tell them.
   *
   * @param rate {@code unlimited}, or as in the rules file
   * @param until when the override that sets {@code rate} ends, in ISO 8601
   * @param condition when {@code rate} applies; null if it is the key's rate, or the default
   * @param resetSeconds the time until {@code remaining} increases; 0 if the quota is full
   */
  record LimitQuota(
      String limit,
      String rate,
      @Nullable String until,
      @Nullable String condition,
      boolean shared,
      @Nullable Long remaining,
      @Nullable Long resetSeconds,
      @Nullable Long banSeconds) {
    static final String UNLIMITED = "unlimited";

    boolean isBanned() {
      return banSeconds != null && banSeconds > 0;
    }

    private String formatLine() {
      String title =
          rate
              + (until == null ? "" : " until " + until)
              + (condition == null ? "" : " if " + condition);
      if (rate.equals(UNLIMITED)) {
        return title;
      }
      if (remaining == null) {
        return title
            + (shared
                ? ": unknown, because KEY has no digest for this limit"
                : ": local to each process, not stored in Redis");
      }
      return title
          + ": "
          + TextFormat.formatNumber(remaining)
          + " remaining"
          + formatSeconds(", more in ", resetSeconds)
          + formatSeconds(", banned for ", banSeconds);
    }

    private static String formatSeconds(String label, @Nullable Long seconds) {
      return seconds == null || seconds == 0
          ? ""
          : label + TextFormat.formatDuration(Duration.ofSeconds(seconds));
    }
  }

  @Override
  public List<String> formatLines() {
    List<String> lines = new ArrayList<>();
    String verb = action == null ? "" : action.equals("reset") ? "Reset " : "Unbanned ";
    lines.add(verb + rule + (key.isEmpty() ? "" : ", key " + key));
    limits.forEach(limit -> lines.add("  " + limit.formatLine()));
    if (!hasState && action == null) {
      lines.add("Redis has no state for this key: it is unused, has refilled, or is misspelled.");
    }
    return lines;
  }
}
