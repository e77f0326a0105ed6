package dev.weir.rules.match;

import dev.weir.rules.util.ValueDigest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One key of a call, or one part of a key.
 *
 * <p>Redis stores hashes of keys, so the encoding is a persistent format. A key has one part for
 * each source. A part is the source's value or, if that is missing or empty, a NUL followed by the
 * client's address, if any. A value that starts with NUL is escaped with a second NUL. If there are
 * several parts, each is encoded as {@code LENGTH:PART}.
 *
 * @param key the encoding of the canonical values
 * @param legacyKey the encoding of the values as the call spelled them, under which Weir 0.1.0
 *     stores their counts
 */
public record CallKey(String key, String legacyKey) {
  /** The key of a rule with no sources, and the address of a call with no client. */
  public static final CallKey EMPTY = new CallKey("", "");

  static final String MISSING_MARKER = "\0";

  /** Returns true if the call's spelling is not the canonical one. */
  public boolean isFolded() {
    return !key.equals(legacyKey);
  }

  /** Returns true if this part stands for a missing value. */
  public boolean isMissingValue() {
    return key.startsWith(MISSING_MARKER) && !key.startsWith(MISSING_MARKER, 1);
  }

  /** Encodes one part for each source as a key. */
  public static CallKey joinParts(List<CallKey> parts) {
    if (parts.size() == 1) {
      return parts.get(0);
    }
    StringBuilder key = new StringBuilder();
    StringBuilder legacyKey = new StringBuilder();
    for (CallKey part : parts) {
      appendPart(key, part.key);
      appendPart(legacyKey, part.legacyKey);
    }
    return new CallKey(key.toString(), legacyKey.toString());
  }

  /** Returns the part for a missing value, given the part for the client's address. */
  public static CallKey ofMissingValue(CallKey address) {
    return new CallKey(MISSING_MARKER + address.key, MISSING_MARKER + address.legacyKey);
  }

  /**
   * Returns the name of the entry of {@code overrides} that is written as {@code digest}. No key is
   * equal to it, so a call gains nothing by sending that text.
   */
  public static CallKey ofDigest(ValueDigest digest) {
    return new CallKey(MISSING_MARKER + digest, MISSING_MARKER + digest);
  }

  /** Reverses {@link #ofDigest}. Returns null for any other {@code key}. */
  public static @Nullable ValueDigest findDigest(String key) {
    return key.startsWith(MISSING_MARKER) ? ValueDigest.parse(key.substring(1)) : null;
  }

  /** Returns the part for a value that is not empty. */
  static CallKey ofValue(String value, CanonicalForm form) {
    return new CallKey(escapeValue(form.canonicalize(value)), escapeValue(value));
  }

  static String escapeValue(String value) {
    return value.charAt(0) == '\0' ? MISSING_MARKER + value : value;
  }

  static void appendPart(StringBuilder key, String part) {
    key.append(part.length()).append(':').append(part);
  }
}
