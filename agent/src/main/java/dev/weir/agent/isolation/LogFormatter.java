package dev.weir.agent.isolation;

import java.time.LocalDate;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.Map;

/**
 * Formats log events, with UTC timestamps. It does not initialise the default time zone or locale,
 * which the application may still configure.
 */
public final class LogFormatter {
  private static final long MILLIS_PER_DAY = 86_400_000;

  private LogFormatter() {}

  /** Returns one line, or several of which all but the first are indented. */
  public static String formatText(LogEvent event) {
    StringBuilder line = new StringBuilder(formatTimestamp(event.getTimeMillis()));
    line.append(" [weir] ").append(event.getLevel()).append(' ');
    appendSanitized(line, event.getMessage());
    if (event.areFieldsShownInText()) {
      for (Map.Entry<String, Object> field : event.getFields()) {
        appendValue(line.append(' ').append(field.getKey()).append('='), field.getValue());
      }
    }
    String stackTrace = event.getStackTrace();
    if (stackTrace != null) {
      appendSanitized(line, "\n".concat(stackTrace));
    }
    return line.toString();
  }

  /** Returns one JSON object on one line. It is ASCII, and so valid in any charset of stderr. */
  public static String formatJson(LogEvent event) {
    StringBuilder line = new StringBuilder("{\"@timestamp\":");
    appendValue(line, formatTimestamp(event.getTimeMillis()));
    appendJsonField(line, "log.level", event.getLevel().name());
    appendJsonField(line, "message", event.getMessage());
    appendJsonField(line, "ecs.version", "8.11.0");
    appendJsonField(line, "event.dataset", "weir");
    for (Map.Entry<String, Object> field : event.getFields()) {
      appendJsonField(line, field.getKey(), field.getValue());
    }
    String stackTrace = event.getStackTrace();
    if (stackTrace != null) {
      appendJsonField(line, "error.stack_trace", stackTrace);
    }
    return line.append('}').toString();
  }

  private static void appendJsonField(StringBuilder line, String name, Object value) {
    appendValue(line.append(",\"").append(name).append("\":"), value);
  }

  /** Appends a JSON number, or a JSON string in printable ASCII. */
  private static void appendValue(StringBuilder line, Object value) {
    if (value instanceof Number) {
      line.append(value);
      return;
    }
    line.append('"');
    String text = value.toString();
    for (int index = 0; index < text.length(); ) {
      int codePoint = text.codePointAt(index);
      index += Character.charCount(codePoint);
      if (codePoint == '"' || codePoint == '\\') {
        line.append('\\').append((char) codePoint);
      } else if (codePoint >= ' ' && codePoint <= '~') {
        line.append((char) codePoint);
      } else {
        // Strict JSON parsers reject a line with an unpaired surrogate.
        boolean unpaired = Character.getType(codePoint) == Character.SURROGATE;
        for (char unit : Character.toChars(unpaired ? 0xFFFD : codePoint)) {
          line.append("\\u").append(HexFormat.of().toHexDigits(unit));
        }
      }
    }
    line.append('"');
  }

  /**
   * Indents continuation lines and replaces other control characters, so that logged data cannot
   * forge a log line or send terminal escape sequences.
   */
  private static void appendSanitized(StringBuilder line, String message) {
    for (int i = 0; i < message.length(); i++) {
      char character = message.charAt(i);
      if (character == '\n') {
        line.append(System.lineSeparator()).append("    ");
      } else {
        line.append(Character.isISOControl(character) ? ' ' : character);
      }
    }
  }

  private static String formatTimestamp(long millis) {
    // The extra nanosecond makes LocalTime print every field, whatever its value.
    String time = LocalTime.ofNanoOfDay(millis % MILLIS_PER_DAY * 1_000_000 + 1).toString();
    return LocalDate.ofEpochDay(millis / MILLIS_PER_DAY) + "T" + time.substring(0, 12) + "Z";
  }
}
