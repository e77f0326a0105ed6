package dev.weir.agent.cli.replay;

import dev.weir.rules.time.Clock;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses log timestamps. It caches recent results, because many lines have the same timestamp. */
final class TimestampParser {
  private static final long INVALID = -1;
  private static final int MAX_CACHE_SIZE = 1024;
  private static final int MAX_YEAR = 9999;
  private static final Pattern DECIMAL = Pattern.compile("\\d++(\\.\\d++)?([eE][-+]?\\d++)?");

  private static final DateTimeFormatter COMMON_LOG_FORMAT = createFormatter("d/MMM/uuuu:HH:mm:ss");
  private static final DateTimeFormatter ISO_FORMAT = createFormatter("uuuu-MM-dd['T'][ ]HH:mm:ss");

  private final Map<String, Long> cache = new HashMap<>();

  /** Returns microseconds since the epoch. */
  long parseMicros(String timestamp) throws UnreadableLineException {
    if (cache.size() > MAX_CACHE_SIZE) {
      cache.clear();
    }
    long micros = cache.computeIfAbsent(timestamp, TimestampParser::parseUncached);
    if (micros == INVALID) {
      throw new UnreadableLineException(
          "its timestamp is not like 02/Jan/2027:13:55:36 +0000, 2027-01-02T13:55:36Z or 1798898136.250");
    }
    return micros;
  }

  /** Returns {@code epochMicros} unchanged if {@code seconds} is not a plausible duration. */
  static long subtractSeconds(long epochMicros, String seconds) {
    double micros =
        DECIMAL.matcher(seconds).matches()
            ? Double.parseDouble(seconds) * Clock.MICROS_PER_SECOND
            : 0;
    return micros < epochMicros - 1 ? epochMicros - Math.round(micros) : epochMicros;
  }

  /**
   * Parses seconds, milliseconds, microseconds or nanoseconds since the epoch. The ranges of these
   * units do not overlap between the years 2001 and 2286.
   */
  private static long parseEpochTime(String timestamp) {
    double value = Double.parseDouble(timestamp);
    for (double microsPerUnit = 1e6; microsPerUnit > 1e-4; microsPerUnit /= 1000) {
      double micros = value * microsPerUnit;
      if (micros >= 1e15 && micros < 1e16) {
        return Math.round(micros);
      }
    }
    return INVALID;
  }

  private static long parseUncached(String timestamp) {
    if (DECIMAL.matcher(timestamp).matches()) {
      return parseEpochTime(timestamp);
    }
    try {
      OffsetDateTime time =
          OffsetDateTime.parse(timestamp, timestamp.contains("/") ? COMMON_LOG_FORMAT : ISO_FORMAT);
      boolean inRange = time.toEpochSecond() > 0 && time.getYear() <= MAX_YEAR;
      return inRange
          ? time.toEpochSecond() * Clock.MICROS_PER_SECOND + time.getNano() / 1000
          : INVALID;
    } catch (DateTimeParseException e) {
      return INVALID;
    }
  }

  static Instant toInstant(long epochMicros) {
    return Instant.EPOCH.plus(epochMicros, ChronoUnit.MICROS);
  }

  private static DateTimeFormatter createFormatter(String patternUpToSeconds) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(patternUpToSeconds)
        .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
        .appendPattern("[ ][XXX][XX]")
        .toFormatter(Locale.ENGLISH)
        .withResolverStyle(ResolverStyle.STRICT);
  }
}
