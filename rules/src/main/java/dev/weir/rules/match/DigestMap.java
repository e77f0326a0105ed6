package dev.weir.rules.match;

import dev.weir.rules.util.Sha256;
import dev.weir.rules.util.ValueDigest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An immutable map whose keys are {@link ValueDigest}s, and which is searched by plain values. */
public final class DigestMap<V> {
  /** Both are sorted by the leading bits. */
  private final long[] leadingBits;

  private final List<Map.Entry<ValueDigest, V>> entries;

  /** If several keys of {@code valuesByDigest} match one value, any of them may be found. */
  public DigestMap(Map<ValueDigest, V> valuesByDigest) {
    entries =
        valuesByDigest.entrySet().stream()
            .map(entry -> Map.entry(entry.getKey(), entry.getValue()))
            .sorted(Comparator.comparingLong(entry -> entry.getKey().getLeadingBits()))
            .toList();
    leadingBits = entries.stream().mapToLong(entry -> entry.getKey().getLeadingBits()).toArray();
  }

  /**
   * Like {@link #find(String)}, for a value in canonical form. It also tries the call's own {@code
   * spelling}, since a digest that another system exports is of the value as it was issued.
   */
  public @Nullable V find(String canonicalValue, String spelling) {
    V found = find(canonicalValue);
    return found != null || spelling.equals(canonicalValue) ? found : find(spelling);
  }

  /** Returns what the digest of {@code value} maps to, or null. */
  public @Nullable V find(String value) {
    byte[] digest = Sha256.computeDigest(value);
    int index = Arrays.binarySearch(leadingBits, ByteBuffer.wrap(digest).getLong());
    return index >= 0
            && HexFormat.of().formatHex(digest).startsWith(entries.get(index).getKey().hex())
        ? entries.get(index).getValue()
        : null;
  }
}
