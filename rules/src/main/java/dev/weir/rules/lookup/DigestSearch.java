package dev.weir.rules.lookup;

import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Finds the row of a masked key by scanning the CSV file, since a table keeps no key's text. */
public final class DigestSearch implements RowCollector {
  private final ValueDigest searchedDigest;
  private @Nullable String foundValue;

  private DigestSearch(ValueDigest searchedDigest) {
    this.searchedDigest = searchedDigest;
  }

  /** Returns the value of the key that has {@code digest}, or null if there is none. */
  public static @Nullable String findValue(
      LookupSettings settings, TrustedProxies proxies, ValueDigest digest)
      throws IOException, InvalidTableException {
    DigestSearch search = new DigestSearch(digest);
    CsvTableReader.collectRows(settings, proxies, search);
    return search.foundValue;
  }

  @Override
  public boolean addKey(String key, String value) {
    if (ValueDigest.of(key).matches(searchedDigest)) {
      foundValue = value;
    }
    return true;
  }

  @Override
  public boolean addDigest(ValueDigest digest, String value) {
    if (foundValue == null && digest.matches(searchedDigest)) {
      foundValue = value;
    }
    return true;
  }

  @Override
  public long estimateBytes() {
    return 0;
  }
}
