package dev.weir.rules.yaml;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads the value of a key, which may be absent. Reading it as the wrong type records a validation
 * error and returns null or an empty result, so that parsing continues and finds all errors.
 */
final class ValueReader {
  /** An entry of a mapping with user-defined keys. */
  record MappingEntry(ValueReader key, ValueReader value) {}

  /** The subject of error messages, such as "`timeout`" or "this rule". */
  private final String label;

  private final @Nullable YamlNode node;
  private final SourcePosition keyPosition;
  private final ValidationErrors errors;
  private final EnvironmentInterpolator environment;

  private ValueReader(
      String label,
      @Nullable YamlNode node,
      SourcePosition keyPosition,
      ValidationErrors errors,
      EnvironmentInterpolator environment) {
    this.label = label;
    this.node = node;
    this.keyPosition = keyPosition;
    this.errors = errors;
    this.environment = environment;
  }

  static ValueReader ofRoot(
      YamlNode node, ValidationErrors errors, EnvironmentInterpolator environment) {
    return new ValueReader("the file", node, node.position(), errors, environment);
  }

  boolean isPresent() {
    return node != null;
  }

  boolean isMapping() {
    return node instanceof YamlNode.Mapping;
  }

  /** Returns true if this is an unquoted scalar that equals one of {@code candidates}. */
  boolean isPlainScalar(String... candidates) {
    return node instanceof YamlNode.Scalar scalar
        && scalar.plain()
        && List.of(candidates).contains(scalar.text());
  }

  SourcePosition getPosition() {
    return node == null ? keyPosition : node.position();
  }

  /**
   * Interpolates this scalar and applies {@code parser}. Returns null if it is absent or invalid.
   */
  <T> @Nullable T parseScalar(Function<String, T> parser) {
    if (node instanceof YamlNode.Scalar scalar && !scalar.isMissing()) {
      try {
        return parser.apply(environment.interpolate(scalar.text()));
      } catch (InvalidValueException error) {
        reportError(error.getErrorMessage() + describeOrigin(scalar, error));
      } catch (EnvironmentInterpolator.UnknownValueException unknown) {
        errors.countUnknownValue();
      }
    } else if (node instanceof YamlNode.Scalar) {
      reportError("has no value; specify one, in quotes if it starts with `#` or `&`");
    } else if (node != null) {
      reportError(
          "must be a single value, with no space after a colon; if it starts with `{` or `[`, put it in quotes");
    }
    return null;
  }

  <T> T parseScalar(Function<String, T> parser, T defaultValue) {
    return Objects.requireNonNullElse(parseScalar(parser), defaultValue);
  }

  /** Returns the path that this scalar names, relative to its file; null if absent or invalid. */
  @Nullable Path parsePath() {
    return parseScalar(text -> {
      InvalidValueException.require(!text.isBlank(), "must be the path of a file");
      try {
        return Path.of(errors.getFileName()).resolveSibling(text.strip());
      } catch (InvalidPathException e) {
        throw new InvalidValueException("must be the path of a file");
      }
    });
  }

  /** Returns a reader of this value for which an unset variable is always an error. */
  ValueReader requireVariables() {
    return new ValueReader(label, node, keyPosition, errors, environment.requireVariables());
  }

  /** Applies {@code parser} to each item of a list, and returns the results of the valid items. */
  <T> List<T> parseItems(Function<String, T> parser) {
    List<T> results = new ArrayList<>();
    for (ValueReader item : getItems()) {
      T result = item.parseScalar(parser);
      if (result != null) {
        results.add(result);
      }
    }
    return List.copyOf(results);
  }

  /** Returns the items of a list. A single value is a list of one item. */
  List<ValueReader> getItems() {
    if (!(node instanceof YamlNode.Sequence list)) {
      return node == null ? List.of() : List.of(this);
    }
    List<ValueReader> items = new ArrayList<>();
    for (YamlNode item : list.items()) {
      items.add(createChild(label, item, item.position()));
    }
    return items;
  }

  /** Reports an error if this is an empty list or mapping, and returns this reader. */
  ValueReader validateNotEmpty() {
    if ((node instanceof YamlNode.Sequence list && list.items().isEmpty())
        || (node instanceof YamlNode.Mapping map && map.pairs().isEmpty())) {
      reportError("is empty; add an entry or remove it");
    }
    return this;
  }

  /**
   * Returns the entries of a mapping with user-defined keys.
   *
   * @param example valid syntax, for the error message if this is not a mapping
   */
  List<MappingEntry> getEntries(String example) {
    List<MappingEntry> entries = new ArrayList<>();
    for (YamlNode.Pair pair : getPairs(example).values()) {
      SourcePosition position = pair.key().position();
      entries.add(
          new MappingEntry(
              createChild("this key of " + label, pair.key(), position),
              createChild("this value of " + label, pair.value(), position)));
    }
    return entries;
  }

  Map<String, YamlNode.Pair> getPairs(String example) {
    if (node instanceof YamlNode.Mapping map) {
      return map.pairs();
    }
    if (node != null) {
      reportError("must be a map, such as `" + example + "`, with a space after each colon");
    }
    return Map.of();
  }

  ValueReader createChild(
      String childLabel, @Nullable YamlNode child, SourcePosition childKeyPosition) {
    return new ValueReader(childLabel, child, childKeyPosition, errors, environment);
  }

  ValueReader withLabel(String otherLabel) {
    return createChild(otherLabel, node, keyPosition);
  }

  void reportError(String errorMessage) {
    errors.addError(getPosition(), label + " " + errorMessage);
  }

  /** Reports that {@code file}, which this value names, cannot be read. */
  void reportReadError(Path file, IOException error) {
    reportError("cannot be read: " + RulesReader.describeReadError(file, error));
  }

  /** Reports, at the key's position, that the key has no effect. Does nothing if it is absent. */
  void reportNoEffect(String reason) {
    if (isPresent()) {
      errors.addError(keyPosition, label + " has no effect " + reason);
    }
  }

  ValidationErrors getErrors() {
    return errors;
  }

  private static String describeOrigin(YamlNode.Scalar scalar, InvalidValueException error) {
    boolean interpolated = scalar.text().contains("${") && !error.isInVariableReference();
    return interpolated ? " (after substituting environment variables)" : "";
  }
}
