package dev.weir.rules.lookup;

/** Thrown for a CSV file that is not a valid table. The message never quotes the file's text. */
public final class InvalidTableException extends Exception {
  private static final long serialVersionUID = 1L;

  private final long lineNumber;
  private final String reason;

  public InvalidTableException(long lineNumber, String reason) {
    super("line " + lineNumber + ": " + reason, null, false, false);
    this.lineNumber = lineNumber;
    this.reason = reason;
  }

  /** Returns the 1-based line on which the invalid row starts. */
  public long getLineNumber() {
    return lineNumber;
  }

  public String getReason() {
    return reason;
  }
}
