package dev.weir.rules.lookup;

import de.siegmar.fastcsv.reader.CsvRecord;
import dev.weir.rules.model.LookupSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A CSV file's separator, header row and columns, as detected from its first rows.
 *
 * @param fieldCount the number of fields in {@code header}, without trailing blank ones
 */
record CsvLayout(char separator, CsvRecord header, int fieldCount, int keyIndex, int valueIndex) {
  private static final char[] SEPARATORS = {',', ';', '\t', '|'};
  private static final int SAMPLE_ROW_COUNT = 50;

  /** Selects the separator with which the most rows fit the header. */
  static CsvLayout detect(LookupSettings settings) throws IOException, InvalidTableException {
    CsvLayout best = null;
    int bestRowCount = -1;
    InvalidTableException syntaxError = null;
    for (char separator : SEPARATORS) {
      List<CsvRecord> sample = new ArrayList<>();
      try (CsvRows rows = new CsvRows(settings.file(), separator)) {
        for (CsvRecord row; sample.size() < SAMPLE_ROW_COUNT && (row = rows.readRow()) != null; ) {
          sample.add(row);
        }
      } catch (InvalidTableException e) {
        syntaxError = syntaxError == null ? e : syntaxError;
      }
      CsvLayout layout = findHeader(sample, separator, settings);
      int rowCount = layout == null ? -1 : layout.countFittingRows(sample);
      if (rowCount > bestRowCount) {
        best = layout;
        bestRowCount = rowCount;
      }
    }
    if (best == null) {
      throw settings.keyColumn() == null && syntaxError != null
          ? syntaxError
          : new InvalidTableException(1, describeMissingHeader(settings));
    }
    best.validateColumns(settings);
    return best;
  }

  long getHeaderLineNumber() {
    return header.getStartingLineNumber();
  }

  /** Returns true if {@code row} has the header's fields, and any further ones are blank. */
  boolean fitsHeader(CsvRecord row) {
    return row.getFieldCount() >= fieldCount
        && CsvRows.findNonBlankField(row, header.getFieldCount()) < 0;
  }

  private int countFittingRows(List<CsvRecord> sample) {
    int rowCount = 0;
    for (CsvRecord row : sample) {
      if (row.getStartingLineNumber() > getHeaderLineNumber() && fitsHeader(row)) {
        rowCount++;
      }
    }
    return rowCount;
  }

  /** The header is the first row that has both columns. The rows before it are titles. */
  private static @Nullable CsvLayout findHeader(
      List<CsvRecord> sample, char separator, LookupSettings settings) {
    for (CsvRecord row : sample) {
      int firstIndex = CsvRows.findNonBlankField(row, 0);
      int secondIndex = CsvRows.findNonBlankField(row, firstIndex + 1);
      int keyIndex =
          settings.keyColumn() == null ? firstIndex : findColumn(row, settings.keyColumn(), 0);
      int valueIndex =
          settings.valueColumn() == null ? secondIndex : findColumn(row, settings.valueColumn(), 0);
      if (secondIndex >= 0 && keyIndex >= 0 && valueIndex >= 0) {
        int fieldCount = row.getFieldCount();
        while (CsvRows.getTrimmedField(row, fieldCount - 1).isEmpty()) {
          fieldCount--;
        }
        return new CsvLayout(separator, row, fieldCount, keyIndex, valueIndex);
      }
    }
    return null;
  }

  private static int findColumn(CsvRecord row, String name, int fromIndex) {
    for (int index = fromIndex; index < row.getFieldCount(); index++) {
      if (CsvRows.getTrimmedField(row, index).equalsIgnoreCase(name)) {
        return index;
      }
    }
    return -1;
  }

  private void validateColumns(LookupSettings settings) throws InvalidTableException {
    String keyColumn = settings.keyColumn();
    String valueColumn = settings.valueColumn();
    if (keyIndex == valueIndex) {
      throw new InvalidTableException(
          getHeaderLineNumber(),
          "column %d is both the key and the value; set both `key-column` and `value-column`"
              .formatted(keyIndex + 1));
    }
    if (keyColumn == null && valueColumn == null && valueIndex != keyIndex + 1) {
      throw new InvalidTableException(
          getHeaderLineNumber(),
          "this row has a blank second column, so it may be a title and not the header;"
              + " set `key-column` and `value-column`");
    }
    if ((keyColumn != null && findColumn(header, keyColumn, keyIndex + 1) >= 0)
        || (valueColumn != null && findColumn(header, valueColumn, valueIndex + 1) >= 0)) {
      throw new InvalidTableException(
          getHeaderLineNumber(),
          "two columns have the name in `key-column` or `value-column`; rename one");
    }
  }

  private static String describeMissingHeader(LookupSettings settings) {
    List<String> names = new ArrayList<>();
    if (settings.keyColumn() != null) {
      names.add("`" + settings.keyColumn() + "`");
    }
    if (settings.valueColumn() != null) {
      names.add("`" + settings.valueColumn() + "`");
    }
    return "the first %d rows have no header row with %s; the file must be CSV in UTF-8, separated by `,`, `;`, `|` or tabs"
        .formatted(
            SAMPLE_ROW_COUNT,
            names.isEmpty() ? "two columns" : "a column " + String.join(" and a column ", names));
  }
}
