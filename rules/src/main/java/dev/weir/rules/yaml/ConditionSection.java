package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.Condition;
import dev.weir.rules.model.Source;
import dev.weir.rules.net.CidrRange;
import dev.weir.rules.util.ValueDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads a rule's {@code when} or {@code unless}. */
final class ConditionSection {
  private ConditionSection() {}

  static List<Condition> read(ValueReader value, RuleScope scope) {
    List<Condition> conditions = new ArrayList<>();
    for (ValueReader map : value.validateNotEmpty().getItems()) {
      conditions.add(readCondition(map.validateNotEmpty(), scope));
    }
    return List.copyOf(conditions);
  }

  private static Condition readCondition(ValueReader map, RuleScope scope) {
    Map<Source, List<String>> values = new LinkedHashMap<>();
    for (ValueReader.MappingEntry entry : map.getEntries("{header:X-Plan: free}")) {
      Source source = entry.key().parseScalar(scope::parseSupportedSource);
      if (source == null) {
        continue;
      }
      List<String> sourceValues =
          entry.value().validateNotEmpty().parseItems(text -> parseSourceValue(source, text));
      if (values.put(source, sourceValues) != null) {
        entry.key().reportError("is a duplicate source; merge its values into one list");
      }
    }
    return new Condition(Collections.unmodifiableMap(values));
  }

  private static String parseSourceValue(Source source, String text) {
    if (ValueDigest.hasPrefix(text) && !text.contains("*")) {
      require(ValueDigest.parse(text) != null, ValueDigest.SYNTAX_ERROR);
      return text;
    }
    return switch (source.kind()) {
      case IP ->
          text.matches("(?i)unknown|[0-9a-f.:]*+\\*[0-9a-f.:*]*+")
              ? text.toLowerCase(Locale.ROOT)
              : parseCidrRange(text);
      case HTTP_METHOD -> text.contains("*") ? text : HttpSyntax.parseMethod(text);
      case PATH -> parsePath(text);
      case HOST -> parseHost(text);
      default -> text;
    };
  }

  private static String parsePath(String text) {
    require(text.startsWith("/") || text.startsWith("*"), "must be a path that starts with `/`");
    return PathSyntax.parsePathPattern(text);
  }

  private static String parseHost(String text) {
    require(
        !text.contains("/") && (text.endsWith("]") || !text.matches("[^:]*+:[0-9]++")),
        "must be only a host name, with no scheme, port or path");
    return text;
  }

  static String parseCidrRange(String text) {
    require(
        CidrRange.parse(text) != null,
        "must be an IP address or a CIDR range, such as 10.0.0.0/8; use a list for several");
    return text.strip();
  }
}
