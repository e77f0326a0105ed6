package dev.weir.rules.yaml;

import dev.weir.rules.model.RuleFile;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Parses and validates a rules file. Any validation error invalidates the whole file. */
public final class RulesReader {
  static final int MAX_BYTES = 1 << 20;

  private RulesReader() {}

  /** Reads {@code file}, resolving {@code ${NAME}} from the process's environment. */
  public static RuleFile read(Path file) throws InvalidRulesException {
    return read(file, new FileLoader(), System::getenv);
  }

  /**
   * Reads {@code file}, its included files and its tables through {@code loader}.
   *
   * @param environment returns a variable's value, or null if it is unset
   */
  public static RuleFile read(
      Path file, FileLoader loader, Function<String, @Nullable String> environment)
      throws InvalidRulesException {
    return parse(
        file.toString(),
        readBytes(file, loader),
        loader,
        new EnvironmentInterpolator(environment, null));
  }

  /**
   * Like {@link #read}, but skips the values that need an unset variable, and adds the names of
   * those variables to {@code unsetVariables}. If it adds any, the result has placeholder values.
   */
  public static RuleFile readPartially(
      Path file,
      FileLoader loader,
      Function<String, @Nullable String> environment,
      Set<String> unsetVariables)
      throws InvalidRulesException {
    return parse(
        file.toString(),
        readBytes(file, loader),
        loader,
        new EnvironmentInterpolator(environment, unsetVariables));
  }

  /** Returns the content of {@code file}, without validating it. */
  public static byte[] readBytes(Path file, FileLoader loader) throws InvalidRulesException {
    try {
      return loader.loadRulesFile(file);
    } catch (IOException e) {
      throw new InvalidRulesException(
          List.of(file + ": cannot be read: " + describeReadError(file, e)));
    }
  }

  /**
   * Parses and validates {@code content}.
   *
   * @param fileName the name that prefixes each error message, and the base of relative paths
   * @param environment returns a variable's value, or null if it is unset
   */
  public static RuleFile parse(
      String fileName, byte[] content, Function<String, @Nullable String> environment)
      throws InvalidRulesException {
    return parse(
        fileName, content, new FileLoader(), new EnvironmentInterpolator(environment, null));
  }

  private static RuleFile parse(
      String fileName, byte[] content, FileLoader loader, EnvironmentInterpolator environment)
      throws InvalidRulesException {
    ValidationErrors errors = new ValidationErrors(fileName);
    try {
      MappingReader fields = IncludeResolver.parseFiles(content, errors, loader, environment);
      RuleFile file = FileSection.read(fields, errors, loader);
      if (!errors.hasErrors()) {
        return file;
      }
    } catch (ValidationErrors.ParseAbortedException aborted) {
      // The fatal error is already recorded in errors.
    }
    throw new InvalidRulesException(errors.formatErrors());
  }

  static String describeReadError(Path file, IOException e) {
    if (e instanceof NoSuchFileException) {
      return file.isAbsolute() ? "no such file" : "no such file as " + file.toAbsolutePath();
    }
    return e instanceof AccessDeniedException ? "permission denied" : "" + e.getMessage();
  }
}
