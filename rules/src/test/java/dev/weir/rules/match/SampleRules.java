package dev.weir.rules.match;

import dev.weir.rules.model.CallPattern;
import dev.weir.rules.model.Condition;
import dev.weir.rules.model.FallbackScope;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import java.util.List;
import java.util.Locale;

/** Factories for the patterns, sources and rules in tests. */
final class SampleRules {
  private SampleRules() {}

  static CallPattern createInboundPattern(String path, String... methods) {
    return new CallPattern.Inbound(List.of(methods), path);
  }

  static CallPattern createOutboundPattern(String host, String path) {
    return new CallPattern.Outbound(List.of(), null, host, null, path);
  }

  static Source parseSource(String text) {
    String[] parts = text.split(":", 2);
    Source.Kind kind = Source.Kind.valueOf(parts[0].toUpperCase(Locale.ROOT).replace('-', '_'));
    if (parts.length == 1) {
      return new Source(kind, "");
    }
    return new Source(kind == Source.Kind.PATH ? Source.Kind.PATH_VARIABLE : kind, parts[1]);
  }

  static Rule createRule(CallPattern... patterns) {
    return createRule(List.of(patterns), List.of(), List.of());
  }

  static Rule createRule(List<CallPattern> patterns, List<Condition> when, List<Condition> unless) {
    return new Rule(
        "r",
        patterns.get(0).getKind(),
        patterns,
        when,
        unless,
        List.of(),
        List.of(),
        null,
        null,
        null,
        null,
        null,
        FallbackScope.REFUSAL,
        Rule.Mode.ENFORCE,
        100,
        /* showKeys= */ false);
  }
}
