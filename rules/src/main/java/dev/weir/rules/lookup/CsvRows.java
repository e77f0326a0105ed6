package dev.weir.rules.lookup;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Iterates over the rows of a CSV file that are not blank. */
final class CsvRows implements Closeable {
  private static final int MAX_FIELD_LENGTH = 1 << 20;

  private final CsvReader<CsvRecord> reader;
  private final Iterator<CsvRecord> records;
  private @Nullable CsvRecord lastRecord;

  CsvRows(Path file, char separator) throws IOException {
    reader =
        CsvReader.builder()
            .fieldSeparator(separator)
            .detectBomHeader(true)
            .skipEmptyLines(false)
            .trimWhitespacesAroundQuotes(true)
            .allowUnclosedQuote(false)
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .maxBufferSize(MAX_FIELD_LENGTH)
            .ofCsvRecord(file);
    records = reader.iterator();
  }

  /** Returns null at the end of the file. */
  @Nullable CsvRecord readRow() throws IOException, InvalidTableException {
    try {
      while (records.hasNext()) {
        CsvRecord row = records.next();
        lastRecord = row;
        if (findNonBlankField(row, 0) >= 0) {
          return row;
        }
      }
      return null;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (CsvParseException e) {
      // The library's message may quote the row.
      throw new InvalidTableException(
          computeNextLineNumber(),
          "this row has a quote that is not closed, text after a closing quote, or a field of over 1 MB;"
              + " in a quoted field, write a quote as \"\"");
    }
  }

  /** Returns the index of the first non-blank field at or after {@code fromIndex}, or -1. */
  static int findNonBlankField(CsvRecord row, int fromIndex) {
    for (int index = fromIndex; index < row.getFieldCount(); index++) {
      if (!getTrimmedField(row, index).isEmpty()) {
        return index;
      }
    }
    return -1;
  }

  /** Removes no-break and zero-width spaces too, which a spreadsheet does not display. */
  static String getTrimmedField(CsvRecord row, int index) {
    String field = row.getField(index);
    int start = 0;
    int end = field.length();
    while (start < end && isSpace(field.charAt(start))) {
      start++;
    }
    while (start < end && isSpace(field.charAt(end - 1))) {
      end--;
    }
    return field.substring(start, end);
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private static boolean isSpace(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\u200b' || c == '\ufeff';
  }

  private long computeNextLineNumber() {
    return lastRecord == null
        ? 1
        : lastRecord.getStartingLineNumber()
            + (String.join(",", lastRecord.getFields()) + ",").lines().count();
  }
}
