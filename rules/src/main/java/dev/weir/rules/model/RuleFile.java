package dev.weir.rules.model;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A parsed and validated rules file.
 *
 * @param mode the top-level mode, which each of {@code rules} already reflects
 * @param lookups without those that an included file declares and no rule uses
 * @param maxKeys null if the file has no {@code max-keys}, so that the heap size bounds key state
 */
public record RuleFile(
    List<Rule> rules,
    Rule.Mode mode,
    @Nullable RedisSettings redis,
    TrustedProxies trustedProxies,
    List<String> corsOrigins,
    Set<HeaderStyle> headerStyles,
    @Nullable Integer maxKeys,
    LogSettings log,
    @Nullable AdminSettings admin,
    List<Lookup> lookups) {

  /** Returns a file with {@code rules} and default values for all other settings. */
  public static RuleFile of(List<Rule> rules) {
    return new RuleFile(
        rules,
        Rule.Mode.ENFORCE,
        null,
        TrustedProxies.NONE,
        List.of(),
        Set.of(HeaderStyle.STANDARD),
        null,
        LogSettings.DEFAULT,
        null,
        List.of());
  }
}
