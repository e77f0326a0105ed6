package dev.weir.rules.yaml;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Collects validation errors, and attributes them to one file. {@link #forFile} gives a view for
 * each further file. A message must never quote an invalid value: after an indentation mistake, any
 * value may contain a password.
 */
final class ValidationErrors {
  private static final int MAX_ERRORS = 1_000;

  private record ValidationError(String fileName, SourcePosition position, String message) {}

  private final String fileName;
  private final boolean isRootFile;

  /** A set, because an error in an anchored node is reported again for each alias. */
  private final Set<ValidationError> errors;

  private final AtomicInteger reportCount;

  ValidationErrors(String rootFileName) {
    this(rootFileName, true, new LinkedHashSet<>(), new AtomicInteger());
  }

  private ValidationErrors(
      String fileName, boolean isRootFile, Set<ValidationError> errors, AtomicInteger reportCount) {
    this.fileName = fileName;
    this.isRootFile = isRootFile;
    this.errors = errors;
    this.reportCount = reportCount;
  }

  /** Returns a view that shares these errors, and attributes new ones to {@code otherFileName}. */
  ValidationErrors forFile(String otherFileName) {
    return new ValidationErrors(otherFileName, false, errors, reportCount);
  }

  String getFileName() {
    return fileName;
  }

  /** Returns false for an included file or a table. */
  boolean isRootFile() {
    return isRootFile;
  }

  boolean hasErrors() {
    return !errors.isEmpty();
  }

  void addError(SourcePosition position, String message) {
    reportCount.incrementAndGet();
    if (errors.add(new ValidationError(fileName, position, message))
        && errors.size() == MAX_ERRORS) {
      throw addFatalError(
          position,
          "validation stopped after " + MAX_ERRORS + " errors; fix them and run `check` again");
    }
  }

  /** Counts an unknown value as an invalid one, so that the checks that need it are skipped. */
  void countUnknownValue() {
    reportCount.incrementAndGet();
  }

  /** Returns the exception that ends parsing after the errors that have been added. */
  ParseAbortedException abortParsing() {
    return new ParseAbortedException();
  }

  /** Adds an unrecoverable error, and returns the exception that the caller must throw. */
  ParseAbortedException addFatalError(SourcePosition position, String message) {
    errors.add(new ValidationError(fileName, position, message));
    return abortParsing();
  }

  /**
   * Returns the number of {@link #addError} calls, including duplicates. Comparing it before and
   * after a section shows whether that section is valid.
   */
  int getReportCount() {
    return reportCount.get();
  }

  List<String> formatErrors() {
    return errors.stream()
        .sorted(
            Comparator.comparing(ValidationError::fileName)
                .thenComparingInt(error -> error.position.line())
                .thenComparingInt(error -> error.position.column()))
        .map(error ->
            error.fileName
                + ":"
                + error.position.line()
                + ":"
                + error.position.column()
                + ": "
                + error.message)
        .toList();
  }

  /** Aborts parsing after an unrecoverable error. */
  static final class ParseAbortedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private ParseAbortedException() {
      super(null, null, false, false);
    }
  }
}
