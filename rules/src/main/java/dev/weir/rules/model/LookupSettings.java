package dev.weir.rules.model;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code lookups}.
 *
 * @param file the CSV file, resolved against the rules file that declares the lookup
 * @param by the source whose values are the table's keys
 * @param keyColumn the header of the key column; null for the first column
 * @param valueColumn the header of the value column; null for the second column
 */
public record LookupSettings(
    Path file, Source by, @Nullable String keyColumn, @Nullable String valueColumn) {}
