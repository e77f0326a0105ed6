package dev.weir.rules.lookup;

import dev.weir.rules.util.ValueDigest;

/** Receives the valid rows of a CSV file. Each method returns false for a conflicting duplicate. */
interface RowCollector {
  /** Adds a row whose key is plain text, given in canonical form. */
  boolean addKey(String key, String value);

  /** Adds a row whose key is written as {@code sha256:HEX}. */
  boolean addDigest(ValueDigest digest, String value);

  /** Receives the line of the row that was just added. */
  default void recordLineNumber(String value, long lineNumber) {}

  /** Returns the approximate size of what has been collected. */
  long estimateBytes();
}
