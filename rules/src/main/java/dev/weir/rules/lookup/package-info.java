/** Reads the CSV files of {@code lookups} into compact tables. */
@NullMarked
package dev.weir.rules.lookup;

import org.jspecify.annotations.NullMarked;
