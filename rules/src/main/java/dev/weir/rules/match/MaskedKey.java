package dev.weir.rules.match;

import dev.weir.rules.util.ValueDigest;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A key that {@link KeyFormatter} has masked, parsed from an operator's input.
 *
 * @param valueDigest the mask, if the key is one value and its mask is known
 * @param storeDigests the digests that end the key's addresses in the store; empty if {@code text}
 *     has none
 */
public record MaskedKey(String text, @Nullable ValueDigest valueDigest, List<String> storeDigests) {
  private static final String UNKNOWN_MASK = "sha256:unknown";
  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?:.*, )?sha256:(?:[0-9a-f]{16,64}|unknown)(?:, .*?| \\(no .*?)?"
              + "(?:@([\\w-]{22}(?:\\.[\\w-]{22})*))?",
          Pattern.CASE_INSENSITIVE);

  /** Returns null unless {@code text} is a well-formed key with at least one masked value. */
  public static @Nullable MaskedKey parse(String text) {
    Matcher matcher = SYNTAX.matcher(text);
    if (!matcher.matches()) {
      return null;
    }
    String suffix = matcher.group(1);
    return new MaskedKey(
        text, ValueDigest.parse(text), suffix == null ? List.of() : List.of(suffix.split("\\.")));
  }

  /** Formats a key of which only the digest of one address is known. */
  public static String formatUnknown(String storeDigest) {
    return UNKNOWN_MASK + "@" + storeDigest;
  }
}
