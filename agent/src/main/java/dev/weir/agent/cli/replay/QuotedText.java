package dev.weir.agent.cli.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/** Reads the double-quoted fields of text logs. */
final class QuotedText {
  private QuotedText() {}

  /** Returns the index of the first unescaped quote from {@code start}, or -1. */
  static int findClosingQuote(String line, int start) {
    int quote = line.indexOf('"', start);
    while (quote >= 0 && isEscaped(line, start, quote)) {
      quote = line.indexOf('"', quote + 1);
    }
    return quote;
  }

  /** Returns true if an odd number of backslashes, from {@code start} on, precede {@code index}. */
  private static boolean isEscaped(String line, int start, int index) {
    int firstBackslash = index;
    while (firstBackslash > start && line.charAt(firstBackslash - 1) == '\\') {
      firstBackslash--;
    }
    return (index - firstBackslash) % 2 == 1;
  }

  /**
   * Servers escape a quote or backslash with a backslash, and other special bytes as {@code \xNN}.
   */
  static String unescapeField(String field) {
    if (field.indexOf('\\') < 0) {
      return field;
    }
    byte[] raw = field.getBytes(UTF_8);
    ByteArrayOutputStream decoded = new ByteArrayOutputStream();
    for (int index = 0; index < raw.length; index++) {
      boolean escape = raw[index] == '\\' && index + 1 < raw.length;
      int hexByte =
          escape && raw[index + 1] == 'x' && index + 3 < raw.length
              ? Character.digit(raw[index + 2], 16) << 4 | Character.digit(raw[index + 3], 16)
              : -1;
      index += hexByte >= 0 ? 3 : escape ? 1 : 0;
      decoded.write(hexByte >= 0 ? hexByte : raw[index]);
    }
    return decoded.toString(UTF_8);
  }
}
