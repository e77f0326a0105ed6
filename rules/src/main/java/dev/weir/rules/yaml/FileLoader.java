package dev.weir.rules.yaml;

import dev.weir.rules.lookup.CsvTableReader;
import dev.weir.rules.lookup.InvalidTableException;
import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.LookupTable;
import dev.weir.rules.model.TrustedProxies;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the files that make up a rule set. A subclass can record, cache or replace them. */
public class FileLoader {
  /** The most bytes that are read of a rules file: enough to detect an oversized one. */
  protected static final int MAX_READ_BYTES = RulesReader.MAX_BYTES + 1;

  /** Returns the first {@link #MAX_READ_BYTES} of a rules file. */
  public byte[] loadRulesFile(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return in.readNBytes(MAX_READ_BYTES);
    }
  }

  public LookupTable loadTable(LookupSettings settings, TrustedProxies proxies)
      throws IOException, InvalidTableException {
    return CsvTableReader.read(settings, proxies);
  }
}
