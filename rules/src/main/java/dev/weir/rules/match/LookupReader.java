package dev.weir.rules.match;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import dev.weir.rules.model.Lookup;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the source {@code lookup:NAME}: maps each value of its {@code by} through its table. */
final class LookupReader {
  private final Lookup lookup;
  private final SourceReader keyReader;
  private final boolean keyInBody;

  LookupReader(Lookup lookup, SourceReader keyReader) {
    this.lookup = lookup;
    this.keyReader = keyReader;
    keyInBody = lookup.getSettings().by().getOrigin().isInBody();
  }

  /** See {@link SourceReader#readOnlyValue}. */
  @Nullable String readOnlyValue(Call call) {
    String key = keyReader.readOnlyValue(call);
    return key == null || SourceReader.isRepeated(key) ? key : findValue(key);
  }

  /**
   * Returns a value for each of the call's keys. It is empty for a key that is not in the table, so
   * that a listed key cannot exempt an unlisted one.
   */
  List<String> readValues(Call call) {
    List<String> values = new ArrayList<>();
    for (String key : keyReader.readValues(call)) {
      values.add(Objects.requireNonNullElse(findValue(key), ""));
    }
    return values;
  }

  private @Nullable String findValue(String key) {
    if (keyInBody && key.equals(RequestBody.UNKNOWN_VALUE)) {
      return key;
    }
    String canonicalKey = keyReader.getCanonicalForm().canonicalize(key);
    String value = lookup.findValue(canonicalKey);
    // A sha256: key may be the digest of the spelling that was issued, and not of the canonical
    // one.
    return value != null || canonicalKey.equals(key) ? value : lookup.findValue(key);
  }
}
