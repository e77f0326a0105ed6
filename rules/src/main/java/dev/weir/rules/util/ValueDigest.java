package dev.weir.rules.util;

import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The SHA-256 of a value's UTF-8 bytes, or its start, written {@code sha256:HEX}. It stands for the
 * value in files and commands, so that they hold no secret.
 *
 * <p>Only configuration may be parsed as a digest. A call's value is always hashed, or anyone who
 * has read the file or the log could send the digest in place of the secret.
 *
 * @param hex from 16 to 64 lower-case hexadecimal digits
 */
public record ValueDigest(String hex) {
  /** Completes a message that starts with the name of what was invalid. */
  public static final String SYNTAX_ERROR =
      "must be `sha256:` and from 16 to 64 hexadecimal digits, as `sha256sum` or Weir's log prints them";

  private static final String PREFIX = "sha256:";

  /** 64 bits, so that finding another value with a given mask is impractical. */
  private static final int MASK_DIGIT_COUNT = 16;

  private static final int MAX_DIGIT_COUNT = 64;

  /** Returns the whole digest of {@code value}. */
  public static ValueDigest of(String value) {
    return new ValueDigest(HexFormat.of().formatHex(Sha256.computeDigest(value)));
  }

  /** Returns true if {@code text} is meant as a digest, whether or not it is a valid one. */
  public static boolean hasPrefix(String text) {
    return text.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  /**
   * Parses {@code sha256:HEX}, and ignores the suffix from {@code @} that the log adds under a
   * shared limit. Returns null for any other text.
   */
  public static @Nullable ValueDigest parse(String text) {
    if (!hasPrefix(text)) {
      return null;
    }
    int suffixIndex = text.indexOf('@');
    String hex =
        text.substring(PREFIX.length(), suffixIndex < 0 ? text.length() : suffixIndex).strip();
    if (hex.length() < MASK_DIGIT_COUNT || hex.length() > MAX_DIGIT_COUNT) {
      return null;
    }
    for (int i = 0; i < hex.length(); i++) {
      if (!HexFormat.isHexDigit(hex.charAt(i))) {
        return null;
      }
    }
    return new ValueDigest(hex.toLowerCase(Locale.ROOT));
  }

  /** Returns the first 64 bits, which are equal for all digests that {@link #matches match}. */
  public long getLeadingBits() {
    return HexFormat.fromHexDigitsToLong(hex, 0, MASK_DIGIT_COUNT);
  }

  /**
   * Returns the start of this digest that logs show. It is valid unquoted in YAML and in a shell.
   */
  public ValueDigest toMask() {
    return new ValueDigest(hex.substring(0, MASK_DIGIT_COUNT));
  }

  /** Returns true if both can stand for one value: the shorter is the start of the longer. */
  public boolean matches(ValueDigest other) {
    return hex.startsWith(other.hex) || other.hex.startsWith(hex);
  }

  @Override
  public String toString() {
    return PREFIX + hex;
  }
}
