package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.LogSettings;
import dev.weir.rules.model.Rate;

/** Reads the {@code log} section. */
final class LogSection {
  private static final int MAX_LINES_PER_MILLI = 10;

  private LogSection() {}

  static LogSettings read(ValueReader value) {
    if (!value.isPresent()) {
      return LogSettings.DEFAULT;
    }
    MappingReader fields = new MappingReader(value, SectionKeys.LOG);
    return new LogSettings(
        fields.getValue("format").parseScalar(LogSection::parseFormat, LogSettings.Format.TEXT),
        fields.getValue("refusals").parseScalar(LogSection::parseRefusalRate));
  }

  private static LogSettings.Format parseFormat(String text) {
    return KeywordParser.parseEnum(text, LogSettings.Format.values());
  }

  private static Rate parseRefusalRate(String text) {
    Rate rate = NumberSyntax.parseRate(text);
    require(rate.count() > 0, "would log nothing with a count of 0; remove it");
    require(
        rate.count() <= rate.period().toMillis() * MAX_LINES_PER_MILLI, "must be 10000/s at most");
    return rate;
  }
}
