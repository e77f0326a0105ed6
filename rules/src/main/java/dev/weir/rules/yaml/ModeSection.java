package dev.weir.rules.yaml;

import dev.weir.rules.model.Rule;

/** A rule's {@code mode}, after the top-level {@code mode} has capped it. */
record ModeSection(Rule.Mode mode, double enforcedPercent) {
  private static final ModeSection DEFAULT = of(Rule.Mode.ENFORCE);

  static Rule.Mode readFileMode(ValueReader value) {
    return value.parseScalar(
        text -> KeywordParser.parseEnum(text, Rule.Mode.values()), Rule.Mode.ENFORCE);
  }

  static ModeSection read(MappingReader rule, Rule.Mode fileMode) {
    ValueReader value = rule.getValue("mode");
    ModeSection section = value.parseScalar(ModeSection::parseMode, DEFAULT);
    boolean partial = section.mode == Rule.Mode.ENFORCE && section.enforcedPercent < 100;
    if (partial && rule.hasKey("jdbc")) {
      value.reportError(
          "cannot be a percentage on a `jdbc` rule, which guards a whole pool; use `shadow` or `enforce`");
    } else if (partial && rule.lacksAllKeys("key")) {
      value.reportError(
          "is a percentage of keys, which requires the rule to have a `key`, such as `key: ip`");
    }
    return fileMode.compareTo(section.mode) > 0 ? of(fileMode) : section;
  }

  private static ModeSection of(Rule.Mode mode) {
    return new ModeSection(mode, mode == Rule.Mode.ENFORCE ? 100 : 0);
  }

  private static ModeSection parseMode(String text) {
    if (text.isBlank() || Character.isLetter(text.strip().charAt(0))) {
      return of(KeywordParser.parseEnum(text, Rule.Mode.values()));
    }
    double percent = NumberSyntax.parsePercentOrZero(text);
    return percent == 0 ? of(Rule.Mode.SHADOW) : new ModeSection(Rule.Mode.ENFORCE, percent);
  }
}
