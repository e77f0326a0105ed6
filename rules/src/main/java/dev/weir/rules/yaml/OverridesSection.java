package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.KeyReader;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Source;
import dev.weir.rules.util.ValueDigest;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A limit's {@code overrides} and {@code overrides-by}.
 *
 * @param source null if the rule's key selects the overrides
 */
record OverridesSection(Map<String, RateOverride> overrides, @Nullable Source source) {
  private static final int MAX_YEAR = 9_999;

  static OverridesSection read(MappingReader limit, LimitSection.RuleContext rule) {
    ValueReader value = limit.getValue("overrides");
    ValueReader sourceValue = limit.getValue("overrides-by");
    Source source = sourceValue.parseScalar(rule.scope()::parseSupportedSource);
    List<Source> sources = rule.key();
    if (sourceValue.isPresent() || limit.isMisspelled("overrides-by")) {
      sources = source == null ? List.of() : List.of(source);
      if (limit.lacksAllKeys("overrides")) {
        sourceValue.reportNoEffect("without `overrides`; add them, or remove this key");
      }
      value.validateNotEmpty();
    } else if (value.isPresent() && rule.keySourceCount() != 1) {
      value.reportError(
          "requires `overrides-by`, or the rule to have a `key` of exactly one source, such as `key: user`");
    }
    return new OverridesSection(
        readEntries(value, sources, rule), sources.equals(rule.key()) ? null : source);
  }

  private static Map<String, RateOverride> readEntries(
      ValueReader value, List<Source> sources, LimitSection.RuleContext rule) {
    Map<String, RateOverride> overrides = new LinkedHashMap<>();
    Set<CallKey> spellings = new HashSet<>();
    Map<ValueDigest, ValueReader> digestKeys = new LinkedHashMap<>();
    for (ValueReader.MappingEntry entry : value.getEntries("{acme: 1000/s}")) {
      CallKey key = entry.key().parseScalar(text -> parseKeyValue(text, sources, rule));
      RateOverride override = readOverride(entry.value());
      if (key == null) {
        continue;
      }
      ValueDigest digest = CallKey.findDigest(key.key());
      if (digest != null) {
        digestKeys.putIfAbsent(digest, entry.key());
      }
      RateOverride earlier = overrides.get(key.key());
      if (!spellings.add(key)
          || (earlier != null && (earlier.until() != null || override.until() != null))) {
        entry.key().reportError("is equivalent to an earlier key; remove one");
      } else if (earlier == null || isStricter(override, earlier)) {
        // Two spellings of one value are valid, and the stricter applies, so that none lifts a
        // block.
        overrides.put(key.key(), override);
      }
    }
    if (!digestKeys.isEmpty()) {
      reportAmbiguousDigests(digestKeys, overrides.keySet());
    }
    return Collections.unmodifiableMap(overrides);
  }

  private static void reportAmbiguousDigests(
      Map<ValueDigest, ValueReader> digestKeys, Set<String> allKeys) {
    Set<ValueDigest> masks = new HashSet<>();
    for (String key : allKeys) {
      masks.add(ValueDigest.of(key).toMask());
    }
    for (Map.Entry<ValueDigest, ValueReader> entry : digestKeys.entrySet()) {
      if (!masks.add(entry.getKey().toMask())) {
        entry.getValue().reportError("stands for the same value as another key; remove one");
      }
    }
  }

  private static boolean isStricter(RateOverride override, RateOverride other) {
    return override.rate() != null
        && (other.rate() == null || override.rate().isLowerThan(other.rate()));
  }

  private static RateOverride readOverride(ValueReader value) {
    ValueReader rate = value;
    Instant until = null;
    if (value.isMapping()) {
      MappingReader fields = new MappingReader(value, SectionKeys.OVERRIDE);
      rate = fields.getRequiredValue("rate", "1000/s");
      until = fields.getValue("until").parseScalar(OverridesSection::parseInstant);
    }
    return new RateOverride(
        rate.parseScalar(OverridesSection::parseRateOrUnlimited, Optional.<Rate>empty())
            .orElse(null),
        until);
  }

  private static Instant parseInstant(String text) {
    String message =
        "must be a date and a time with its offset from UTC, such as 2027-02-01T00:00Z or 2027-02-01T09:30+01:00";
    try {
      OffsetDateTime time = OffsetDateTime.parse(text.strip());
      require(Math.abs(time.getYear()) <= MAX_YEAR, message);
      return time.toInstant();
    } catch (DateTimeParseException e) {
      throw new InvalidValueException(message);
    }
  }

  private static CallKey parseKeyValue(
      String text, List<Source> sources, LimitSection.RuleContext rule) {
    require(
        !text.contains("*"), "must be an exact value; for a wildcard, write a rule with `when`");
    require(
        !text.contains(", sha256:"), "is a key of several sources; an override takes one value");
    if (ValueDigest.hasPrefix(text)) {
      ValueDigest digest = ValueDigest.parse(text);
      if (digest == null) {
        throw new InvalidValueException(ValueDigest.SYNTAX_ERROR);
      }
      return CallKey.ofDigest(digest);
    }
    CallKey canonical =
        sources.size() == 1
            ? KeyReader.parsePart(sources.get(0), text, rule.proxies())
            : new CallKey(text, text);
    if (canonical == null) {
      throw new InvalidValueException(
          "is not a single value of `"
              + sources.get(0)
              + "`; for a range, write a rule with `when`");
    }
    return canonical;
  }

  private static Optional<Rate> parseRateOrUnlimited(String text) {
    if (KeywordParser.normalizeKeyword(text).equals("unlimited")) {
      return Optional.empty();
    }
    require(
        text.chars().anyMatch(Character::isDigit), "must be a rate such as 100/s, or `unlimited`");
    return Optional.of(NumberSyntax.parseRate(text));
  }
}
