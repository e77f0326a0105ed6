package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Substitutes {@code ${NAME}} and {@code ${NAME:-default}} as a POSIX shell does. */
final class EnvironmentInterpolator {
  private static final Pattern REFERENCE =
      Pattern.compile("([A-Za-z_][A-Za-z0-9_]*)(?::-(.*))?", Pattern.DOTALL);
  private static final String MALFORMED_REFERENCE_MESSAGE =
      "has a `${` that is not `${NAME}` or `${NAME:-default}`; for a literal `${`, write `$${`";
  private static final int MAX_NESTING = 8;
  private static final int MAX_SUBSTITUTED_CHARACTERS = 16 * RulesReader.MAX_BYTES;

  private final Function<String, @Nullable String> variables;
  private final @Nullable Set<String> unsetVariables;
  private long substitutedCharacters;

  /**
   * Creates an interpolator.
   *
   * @param unsetVariables receives the names of unset variables; null if those are errors
   */
  EnvironmentInterpolator(
      Function<String, @Nullable String> variables, @Nullable Set<String> unsetVariables) {
    this.unsetVariables = unsetVariables;
    this.variables = variables;
  }

  /** Returns an interpolator for which an unset variable is always an error. */
  EnvironmentInterpolator requireVariables() {
    return new EnvironmentInterpolator(variables, null);
  }

  String interpolate(String text) {
    StringBuilder expanded = new StringBuilder();
    int from = 0;
    for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", from)) {
      if (start > from && text.charAt(start - 1) == '$') {
        expanded.append(text, from, start).append('{');
        from = start + 2;
      } else {
        int end = findClosingBrace(text, start + 1);
        expanded.append(text, from, start).append(resolveReference(text.substring(start + 2, end)));
        from = end + 1;
      }
    }
    return from == 0 ? text : expanded.append(text, from, text.length()).toString();
  }

  private String resolveReference(String reference) {
    Matcher parts = REFERENCE.matcher(reference);
    if (!parts.matches()) {
      throw InvalidValueException.ofVariableReference(MALFORMED_REFERENCE_MESSAGE);
    }
    String value = variables.apply(parts.group(1));
    if (parts.group(2) != null && (value == null || value.isEmpty())) {
      return interpolate(parts.group(2));
    }
    if (value == null && unsetVariables != null) {
      unsetVariables.add(parts.group(1));
      throw new UnknownValueException();
    }
    if (value == null) {
      throw InvalidValueException.ofVariableReference(
          "requires the environment variable %s, which is not set; set it, or write ${%<s:-default}"
              .formatted(parts.group(1)));
    }
    substitutedCharacters += value.length();
    require(
        substitutedCharacters <= MAX_SUBSTITUTED_CHARACTERS,
        "exceeds the file's maximum of 16 MB from the environment");
    return value;
  }

  private static int findClosingBrace(String text, int openingBrace) {
    int depth = 0;
    for (int i = openingBrace; i < text.length() && depth <= MAX_NESTING; i++) {
      if (text.charAt(i) == '{') {
        depth++;
      } else if (text.charAt(i) == '}' && --depth == 0) {
        return i;
      }
    }
    throw InvalidValueException.ofVariableReference(MALFORMED_REFERENCE_MESSAGE);
  }

  /** Thrown for a value that needs an unset variable, if that is not an error. */
  static final class UnknownValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private UnknownValueException() {
      super(null, null, false, false);
    }
  }
}
