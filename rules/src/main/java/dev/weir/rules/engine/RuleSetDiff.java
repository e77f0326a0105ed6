package dev.weir.rules.engine;

import dev.weir.rules.model.Lookup;
import dev.weir.rules.model.RuleFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Describes the differences between two versions of the rules, for the reload log. */
final class RuleSetDiff {
  private RuleSetDiff() {}

  static List<String> describeChanges(RuleSet previous, RuleSet next) {
    List<String> changes = new ArrayList<>();
    for (ActiveRule rule : next.getRules()) {
      describeRuleChange(previous.findRule(rule.getRule().name()), rule).ifPresent(changes::add);
    }
    previous.getRules().stream()
        .map(rule -> rule.getRule().name())
        .filter(name -> next.findRule(name) == null)
        .forEach(name -> changes.add("removed " + name));
    BiConsumer<String, Function<RuleFile, @Nullable Object>> compareSetting =
        (name, accessor) -> {
          if (!Objects.equals(accessor.apply(previous.getFile()), accessor.apply(next.getFile()))) {
            changes.add("changed " + name);
          }
        };
    compareSetting.accept(
        "the top-level mode to " + next.getFile().mode().name().toLowerCase(Locale.ROOT),
        RuleFile::mode);
    compareSetting.accept("redis", RuleFile::redis);
    compareSetting.accept(
        "the trusted proxies",
        file -> List.of(file.trustedProxies().ranges(), file.trustedProxies().clientIpHeader()));
    compareSetting.accept("ipv6-prefix", file -> file.trustedProxies().ipv6PrefixLength());
    compareSetting.accept("cors-origins", RuleFile::corsOrigins);
    compareSetting.accept("headers", RuleFile::headerStyles);
    compareSetting.accept("max-keys", RuleFile::maxKeys);
    compareSetting.accept("log", RuleFile::log);
    compareSetting.accept("admin", RuleFile::admin);
    for (Lookup lookup : next.getFile().lookups()) {
      if (previous.getFile().lookups().stream().noneMatch(lookup::hasSameTable)) {
        changes.add("loaded lookup %s: %d keys".formatted(lookup.getName(), lookup.getRowCount()));
      }
    }
    return changes;
  }

  private static Optional<String> describeRuleChange(
      @Nullable ActiveRule previous, ActiveRule next) {
    String name = next.getRule().name();
    if (previous == null) {
      return Optional.of("added " + name);
    }
    List<String> resetLimitNames =
        next.getLimiters().stream()
            .filter(
                limiter -> previous.getLimiters().stream().noneMatch(limiter::inheritsStateFrom))
            .map(limiter -> limiter.getLimit().name())
            .toList();
    if (!resetLimitNames.isEmpty()) {
      return Optional.of(
          "changed "
              + name
              + " ("
              + String.join(" and ", resetLimitNames)
              + " is reset: its name, key, algorithm or store is new)");
    }
    return previous.getRule().equals(next.getRule())
        ? Optional.empty()
        : Optional.of("changed " + name);
  }
}
