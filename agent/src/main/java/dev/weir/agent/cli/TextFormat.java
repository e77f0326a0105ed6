package dev.weir.agent.cli;

import com.google.gson.GsonBuilder;
import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** Formats numbers, lists and durations for command output. */
final class TextFormat {
  private TextFormat() {}

  static String formatNumber(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  static String formatCount(long number, String noun) {
    return formatNumber(number) + " " + noun + (number == 1 ? "" : "s");
  }

  static String formatJson(Object report) {
    return new GsonBuilder()
        .setPrettyPrinting()
        .serializeNulls()
        .disableHtmlEscaping()
        .create()
        .toJson(report);
  }

  static String joinItems(String separator, Collection<?> items) {
    return items.stream().map(String::valueOf).collect(Collectors.joining(separator));
  }

  static long roundUpToSeconds(Duration duration) {
    return duration.plusNanos(999_999_999).toSeconds();
  }

  /** Returns a string such as {@code 14min 59s}, rounded up to whole seconds. */
  static String formatDuration(Duration duration) {
    Duration rounded = Duration.ofSeconds(roundUpToSeconds(duration));
    String formatted =
        rounded.toDays()
            + "d "
            + rounded.toHoursPart()
            + "h "
            + rounded.toMinutesPart()
            + "min "
            + rounded.toSecondsPart()
            + "s";
    return rounded.isZero() ? "0s" : formatted.replaceAll("\\b0[a-z]+ ?", "").strip();
  }
}
