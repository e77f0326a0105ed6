package dev.weir.rules.lookup;

import de.siegmar.fastcsv.reader.CsvRecord;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.KeyReader;
import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.LookupTable;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.io.IOException;
import java.util.regex.Pattern;

/** Validates the rows of a CSV file, and builds its table. It stops at the first invalid row. */
public final class CsvTableReader {
  static final int MAX_ROWS = 1_000_000;

  /** A reload holds two tables, and must leave heap for the application. */
  private static final long MAX_TABLE_BYTES = Runtime.getRuntime().maxMemory() / 3;

  private static final Pattern SCIENTIFIC_NOTATION =
      Pattern.compile("[0-9]([.,][0-9]+)?E\\+[0-9]+");

  private final LookupSettings settings;
  private final TrustedProxies proxies;
  private final CsvLayout layout;
  private final String keyHeader;
  private final String valueHeader;
  private final RowCollector collector;
  private long lineNumber;

  private CsvTableReader(
      LookupSettings settings, TrustedProxies proxies, CsvLayout layout, RowCollector collector) {
    this.collector = collector;
    this.settings = settings;
    this.proxies = proxies;
    this.layout = layout;
    keyHeader = CsvRows.getTrimmedField(layout.header(), layout.keyIndex());
    valueHeader = CsvRows.getTrimmedField(layout.header(), layout.valueIndex());
  }

  /**
   * Reads the file that {@code settings} names.
   *
   * @param proxies determines the key of an IPv6 address
   */
  public static LookupTable read(LookupSettings settings, TrustedProxies proxies)
      throws IOException, InvalidTableException {
    try {
      CompactTable table = new CompactTable();
      collectRows(settings, proxies, table);
      return table;
    } catch (OutOfMemoryError e) {
      throw new InvalidTableException(1, "the table does not fit in the free heap; raise -Xmx");
    }
  }

  static void collectRows(LookupSettings settings, TrustedProxies proxies, RowCollector collector)
      throws IOException, InvalidTableException {
    new CsvTableReader(settings, proxies, CsvLayout.detect(settings), collector).readRows();
  }

  private void readRows() throws IOException, InvalidTableException {
    try (CsvRows rows = new CsvRows(settings.file(), layout.separator())) {
      lineNumber = layout.getHeaderLineNumber();
      require(
          !ValueDigest.hasPrefix(keyHeader),
          "this row has a `sha256:` key, so it is not a header; add a header row above it");
      int rowCount = 0;
      for (CsvRecord row = rows.readRow(); row != null; row = rows.readRow()) {
        lineNumber = row.getStartingLineNumber();
        if (lineNumber > layout.getHeaderLineNumber()) {
          require(++rowCount <= MAX_ROWS, "the table exceeds the maximum of 1,000,000 rows");
          readRow(row);
          require(
              collector.estimateBytes() <= MAX_TABLE_BYTES,
              "the table exceeds a third of the maximum heap; raise -Xmx");
        }
      }
    }
  }

  private void readRow(CsvRecord row) throws InvalidTableException {
    if (!layout.fitsHeader(row)) {
      throw new InvalidTableException(lineNumber, describeFieldMismatch(row));
    }
    String key = CsvRows.getTrimmedField(row, layout.keyIndex());
    String value = CsvRows.getTrimmedField(row, layout.valueIndex());
    if (key.isEmpty() || value.isEmpty() || (key.equals(keyHeader) && value.equals(valueHeader))) {
      return;
    }
    if (value.equals(valueHeader)
        && settings.keyColumn() == null
        && settings.valueColumn() == null) {
      throw new InvalidTableException(
          layout.getHeaderLineNumber(),
          "this row has the same value as line %d, so it is not a header; add a header row above it"
              .formatted(lineNumber));
    }
    validateText(key);
    validateText(value);
    require(
        value.length() <= ValuePool.MAX_VALUE_LENGTH, "the value is longer than 255 characters");
    if (!addRow(key, value)) {
      throw new InvalidTableException(
          lineNumber,
          "this row's key has another value on an earlier line; remove one row or, if column %d is not the key, set `key-column`"
              .formatted(layout.keyIndex() + 1));
    }
    collector.recordLineNumber(value, lineNumber);
  }

  /** Returns false if {@code key} already has another value. */
  private boolean addRow(String key, String value) throws InvalidTableException {
    if (ValueDigest.hasPrefix(key)) {
      ValueDigest digest = ValueDigest.parse(key);
      if (digest == null) {
        throw new InvalidTableException(lineNumber, "the key " + ValueDigest.SYNTAX_ERROR);
      }
      return collector.addDigest(digest, value);
    }
    CallKey canonicalKey = KeyReader.parsePart(settings.by(), key, proxies);
    if (canonicalKey == null) {
      throw new InvalidTableException(
          lineNumber, "the key is not a single value of `" + settings.by() + "`");
    }
    return collector.addKey(canonicalKey.key(), value);
  }

  private void validateText(String text) throws InvalidTableException {
    for (int index = 0; index < text.length(); index++) {
      char c = text.charAt(index);
      require(c != '\ufffd' && c != '\0', "this is not UTF-8; save the file as CSV in UTF-8");
      require(
          c != '\n' && c != '\r',
          "the key or the value contains a line break; check the quotes in this row");
    }
    require(
        !text.contains("E+") || !SCIENTIFIC_NOTATION.matcher(text).matches(),
        "a spreadsheet has rounded a number in this row to scientific notation; format its column as text");
  }

  private String describeFieldMismatch(CsvRecord row) {
    return "this row has %d %s, but the header on line %d has %d; %s"
        .formatted(
            row.getFieldCount(),
            row.getFieldCount() == 1 ? "field" : "fields",
            layout.getHeaderLineNumber(),
            layout.fieldCount(),
            row.getFieldCount() < layout.fieldCount()
                ? "complete or remove the row"
                : "quote any field that contains the separator, or if that line is a title,"
                    + " set `key-column` and `value-column`");
  }

  private void require(boolean condition, String reason) throws InvalidTableException {
    if (!condition) {
      throw new InvalidTableException(lineNumber, reason);
    }
  }
}
