package dev.weir.agent.body;

import dev.weir.rules.call.RequestBody;
import dev.weir.rules.model.Source;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Collects the values of one source from the parsers. A value is exact if the field has the
 * source's own format and name. Otherwise it is an alternative, which only some applications read.
 */
final class FieldSearch {
  /** Spring's default-value prefix, WebFlux's ignored prefix, and array indexes. */
  private static final Pattern NAME_DECORATION = Pattern.compile("^[!=]++|\\[[0-9]*+]");

  private final Source source;
  private final List<String> path;
  private final String formName;
  private final Set<String> values = new LinkedHashSet<>();
  private boolean hasExactValue;

  FieldSearch(Source source) {
    this.source = source;
    path =
        isJsonSource()
            ? Stream.of(source.name().substring(1).split("/", -1))
                .map(token -> token.replace("~1", "/").replace("~0", "~"))
                .toList()
            : List.of(source.name().split("\\.", -1));
    formName = stripDecoration(String.join(".", path));
  }

  boolean isJsonSource() {
    return source.kind() == Source.Kind.JSON;
  }

  /** Returns the member names and array indexes that lead to the field in a JSON document. */
  List<String> getJsonPath() {
    return path;
  }

  /** Returns true if an application may read the form field {@code name} as the source. */
  boolean matchesFormName(String name) {
    return stripDecoration(name).equalsIgnoreCase(formName);
  }

  boolean isExactFormName(String name) {
    return !isJsonSource() && name.equals(source.name());
  }

  void addValue(String value, boolean exact) {
    values.add(value);
    hasExactValue |= exact;
  }

  void addAlternativeValue(String value) {
    addValue(value, /* exact= */ false);
  }

  void addUnknownValue() {
    addAlternativeValue(RequestBody.UNKNOWN_VALUE);
  }

  boolean hasExactValue() {
    return hasExactValue;
  }

  /** Returns the result of {@link RequestBody#findValues}. */
  List<String> listValues() {
    return hasExactValue || values.isEmpty()
        ? List.copyOf(values)
        : Stream.concat(values.stream(), Stream.of("")).distinct().toList();
  }

  private static String stripDecoration(String name) {
    return NAME_DECORATION.matcher(name).replaceAll("");
  }
}
