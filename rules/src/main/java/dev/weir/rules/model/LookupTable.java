package dev.weir.rules.model;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of a {@link Lookup}. Thread-safe. */
public interface LookupTable {
  LookupTable EMPTY =
      new LookupTable() {
        @Override
        public @Nullable String findValue(String key) {
          return null;
        }

        @Override
        public int getRowCount() {
          return 0;
        }
      };

  /** Returns the value of {@code key}, which is in canonical form, or null if it has none. */
  @Nullable String findValue(String key);

  /** Returns the number of distinct keys that have a value. */
  int getRowCount();

  /** Returns the first line of each value if there are few, as plans are; otherwise it is empty. */
  default Map<String, Long> getLineNumbersByValue() {
    return Map.of();
  }
}
