package dev.weir.rules.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.LookupTable;
import dev.weir.rules.model.TrustedProxies;
import java.nio.file.Path;

/** Supplies an example, and empty substitutes for the files that it refers to. */
final class ExampleLoader extends FileLoader {
  static final Path EXAMPLE_PATH = Path.of("example");

  private final String example;

  ExampleLoader(String example) {
    this.example = example;
  }

  @Override
  public byte[] loadRulesFile(Path file) {
    return (file.equals(EXAMPLE_PATH) ? example : "rules: []").getBytes(UTF_8);
  }

  @Override
  public LookupTable loadTable(LookupSettings settings, TrustedProxies proxies) {
    return LookupTable.EMPTY;
  }
}
