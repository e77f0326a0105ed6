package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.Rate;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses counts, durations, rates and percentages. The bounds keep every count, and every time in
 * microseconds, exactly representable as a double, the only number type in Redis's Lua.
 */
final class NumberSyntax {
  static final long MAX_COUNT = 999_999_999_999_999L;

  private static final int MAX_CALLS = 1_000_000;
  private static final Duration MAX_DURATION = Duration.ofDays(366);
  private static final Pattern INTEGER = Pattern.compile("[0-9][0-9_]{0,39}");
  private static final Pattern DURATION =
      Pattern.compile("(?:([0-9][0-9_]{0,39})(?:\\.([0-9]{1,9}))?)?\\s*+([a-z]++)");
  private static final Pattern RATE = Pattern.compile("([^\\s/]++)(?:\\s*+/|\\s++per\\s)(.+)");
  private static final Pattern PERCENT = Pattern.compile("([0-9]{1,9}(?:\\.[0-9]{1,9})?)\\s*%");

  private static final List<String> MONTH_UNITS = List.of("mo", "month", "months");

  private NumberSyntax() {}

  static long parseInteger(String text, long min, long max) {
    String digits = text.strip();
    if (INTEGER.matcher(digits).matches()) {
      // A double is exact up to 2^53, and any larger value exceeds max.
      double number = Double.parseDouble(digits.replace("_", ""));
      if (number >= min && number <= max) {
        return (long) number;
      }
    }
    throw new InvalidValueException("must be an integer from " + min + " to " + max);
  }

  static long parsePermits(String text) {
    return parseInteger(text, 1, MAX_COUNT);
  }

  static int parseCallCount(String text) {
    return (int) parseInteger(text, 1, MAX_CALLS);
  }

  static int parseCallCountOrZero(String text) {
    return (int) parseInteger(text, 0, MAX_CALLS);
  }

  static Duration parseDuration(String text) {
    Duration duration = parseDurationOrZero(text);
    require(!duration.isZero(), "must be 1ms or longer");
    return duration;
  }

  static Duration parseDurationOrZero(String text) {
    Matcher parts = DURATION.matcher(stripAndLowerCase(text));
    require(
        parts.matches() && parts.group(1) != null,
        "must be a number and one unit, such as 250ms, 10s, 5min, 1h or 1d");
    return toDuration(parts);
  }

  static Rate parseRate(String text) {
    String formatMessage = "must be COUNT/PERIOD, such as 100/s, 5/15min or 10000/day";
    Matcher parts = RATE.matcher(stripAndLowerCase(text));
    require(parts.matches(), formatMessage);
    Matcher period = DURATION.matcher(parts.group(2).strip());
    require(period.matches(), formatMessage);
    long count = parseRateCount(parts.group(1));
    boolean isOneUnit =
        (period.group(1) == null || period.group(1).equals("1")) && period.group(2) == null;
    if (isOneUnit && MONTH_UNITS.contains(period.group(3))) {
      return new Rate(count, Rate.MONTH, /* calendar= */ true);
    }
    Duration duration = toDuration(period);
    Rate rate = new Rate(count, duration, isOneUnit && duration.equals(Rate.WEEK));
    require(!rate.period().isZero(), "requires a period of 1ms or longer");
    return rate;
  }

  static double parsePercent(String text) {
    double percent = findPercent(text);
    require(percent > 0 && percent <= 100, "must be above 0% and at most 100%, with the % sign");
    return percent;
  }

  static double parsePercentOrZero(String text) {
    double percent = findPercent(text);
    require(percent >= 0 && percent <= 100, "must be from 0% to 100%, with the % sign");
    return percent;
  }

  /** Returns -1 if {@code text} is not a percentage. */
  private static double findPercent(String text) {
    Matcher parts = PERCENT.matcher(text.strip());
    return parts.matches() ? Double.parseDouble(parts.group(1)) : -1;
  }

  private static long parseRateCount(String text) {
    require(
        INTEGER.matcher(text).matches(),
        "requires an integer count in digits: 10000/s or 10_000/s, and 1/2s for 0.5 calls per second");
    return parseInteger(text, 0, MAX_COUNT);
  }

  /**
   * Converts a {@link #DURATION} match. It avoids BigDecimal, whose first use on Java 25 would add
   * 2 MiB to the application's start-up.
   */
  private static Duration toDuration(Matcher parts) {
    String integerDigits = parts.group(1) == null ? "1" : parts.group(1).replace("_", "");
    String fractionDigits = parts.group(2) == null ? "0" : parts.group(2);
    long unitMillis = parseUnitMillis(parts.group(3));
    long scale = (long) Math.pow(10, fractionDigits.length());
    long scaledFractionMillis = Long.parseLong(fractionDigits) * unitMillis;
    double millis =
        Double.parseDouble(integerDigits) * unitMillis + Math.floorDiv(scaledFractionMillis, scale);
    require(millis <= MAX_DURATION.toMillis(), "must last 366d at most");
    require(scaledFractionMillis % scale == 0, "must last a whole number of milliseconds");
    return Duration.ofMillis((long) millis);
  }

  private static long parseUnitMillis(String name) {
    return switch (name) {
      case "ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1_000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      case "w", "wk", "week", "weeks" -> 604_800_000;
      case "mo", "month", "months", "y", "yr", "year", "years" ->
          throw new InvalidValueException(
              "cannot use months or years, which vary in length; write 30d or 365d, or COUNT/month for a rate");
      default -> throw new InvalidValueException("has an unknown unit; use ms, s, min, h, d or w");
    };
  }

  private static String stripAndLowerCase(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }
}
