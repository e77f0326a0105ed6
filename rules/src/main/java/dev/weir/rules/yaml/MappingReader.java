package dev.weir.rules.yaml;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a mapping with a fixed set of keys, and reports any other key as an error. */
final class MappingReader {
  private final ValueReader mapping;
  private final Map<String, YamlNode.Pair> pairs;

  /** Supplies the keys that this mapping lacks. */
  private final @Nullable MappingReader defaults;

  /** The keys that a misspelled key probably stands for. Their absence is not a second error. */
  private final Set<String> misspelledKeys = new HashSet<>();

  MappingReader(ValueReader mapping, SectionKeys section) {
    this(mapping, section, null);
  }

  MappingReader(ValueReader mapping, SectionKeys section, @Nullable MappingReader defaults) {
    this.defaults = defaults;
    this.mapping = mapping;
    this.pairs = mapping.getPairs(section.getExample());
    for (YamlNode.Pair pair : pairs.values()) {
      if (!section.allowsKey(pair.key().text())) {
        mapping.getErrors().addError(pair.key().position(), describeUnknownKey(pair, section));
      }
    }
  }

  /**
   * Returns every value of {@code key} in increasing precedence: the defaults', then this one's.
   */
  List<ValueReader> getAllValues(String key) {
    List<ValueReader> values = defaults == null ? new ArrayList<>() : defaults.getAllValues(key);
    if (pairs.containsKey(key)) {
      values.add(getValue(key));
    }
    return values;
  }

  ValueReader getValue(String key) {
    if (!pairs.containsKey(key) && defaults != null && defaults.hasKey(key)) {
      return defaults.getValue(key);
    }
    YamlNode.Pair pair = pairs.get(key);
    String label = "`" + key + "`";
    return pair == null
        ? mapping.createChild(label, null, mapping.getPosition())
        : mapping.createChild(label, pair.value(), pair.key().position());
  }

  ValueReader getRequiredValue(String key, String example) {
    if (lacksAllKeys(key)) {
      mapping.reportError("requires `" + key + "`, as in `" + key + ": " + example + "`");
    }
    return getValue(key);
  }

  boolean hasKey(String key) {
    return pairs.containsKey(key) || (defaults != null && defaults.hasKey(key));
  }

  boolean isMisspelled(String key) {
    return !hasKey(key) && misspelledKeys.contains(key);
  }

  /** Returns true if the value is a mapping that has none of {@code keys}, even misspelled. */
  boolean lacksAllKeys(String... keys) {
    for (String key : keys) {
      if (hasKey(key) || misspelledKeys.contains(key)) {
        return false;
      }
    }
    return mapping.isMapping() && (defaults == null || defaults.lacksAllKeys(keys));
  }

  private String describeUnknownKey(YamlNode.Pair pair, SectionKeys section) {
    String key = pair.key().text();
    String beforeColon = key.split(":", 2)[0];
    if (section.getKeys().contains(beforeColon)) {
      misspelledKeys.add(beforeColon);
      return "`" + beforeColon + ":` requires a space after the colon";
    }
    String message =
        "unknown key " + (isSafeToQuote(pair) ? "`" + key + "` " : "") + section.getLocation();
    SectionKeys expectedSection = SectionKeys.findSectionForKey(key);
    if (expectedSection != null) {
      misspelledKeys.add(key);
      return message
          + "; it belongs "
          + expectedSection.getLocation()
          + ", so check the indentation";
    }
    String suggestion = KeywordParser.findClosestKeyword(key, section.getKeys());
    if (suggestion != null) {
      misspelledKeys.add(suggestion);
      return message + "; did you mean `" + suggestion + "`?";
    }
    return message + "; the valid keys are " + String.join(", ", section.getKeys());
  }

  /** A key with no value may be the remainder of a password that YAML split at a comma. */
  private static boolean isSafeToQuote(YamlNode.Pair pair) {
    boolean hasNoValue = pair.value() instanceof YamlNode.Scalar value && value.isMissing();
    return !hasNoValue && pair.key().text().matches("[A-Za-z_-]{1,40}");
  }
}
