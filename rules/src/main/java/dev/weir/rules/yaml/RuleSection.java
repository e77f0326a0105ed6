package dev.weir.rules.yaml;

import dev.weir.rules.model.BreakerSettings;
import dev.weir.rules.model.Condition;
import dev.weir.rules.model.FallbackScope;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RetrySettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TimeoutSettings;
import dev.weir.rules.model.TrustedProxies;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Reads one rule. After a validation error it returns a rule with placeholder values, which {@link
 * RulesReader} discards.
 */
final class RuleSection {
  private final ValueReader rule;
  private final MappingReader fields;
  private final NameRegistry names;
  private final boolean hasRedis;
  private final TrustedProxies proxies;
  private final RuleScope scope;

  RuleSection(
      ValueReader rule,
      NameRegistry names,
      boolean hasRedis,
      TrustedProxies proxies,
      LookupSection lookups) {
    this.proxies = proxies;
    this.rule = rule;
    this.fields = new MappingReader(rule, SectionKeys.RULE);
    this.names = names;
    this.hasRedis = hasRedis;
    this.scope = readScope(lookups);
  }

  Rule read(Rule.Mode fileMode) {
    int initialErrorCount = rule.getErrors().getReportCount();
    String name = readName();
    List<Source> key = scope.readSources(fields.getValue("key"));
    TimeoutSettings timeout = TimeoutSection.read(fields.getValue("timeout"));
    RetrySettings retry = RetrySection.read(fields.getValue("retry"), scope);
    FallbackScope fallbackScope = FallbackSection.readScope(fields.getValue("fallback"), scope);
    int errorCountBefore = rule.getErrors().getReportCount();
    BreakerSettings breaker =
        BreakerSection.read(
            fields.getValue("breaker"),
            scope,
            timeout == null ? null : timeout.getMaxHeadersWait(),
            hasRedis);
    validateGuards(
        breaker != null || rule.getErrors().getReportCount() > errorCountBefore,
        retry != null,
        fallbackScope);
    List<Condition> when = ConditionSection.read(fields.getValue("when"), scope);
    ModeSection mode = ModeSection.read(fields, fileMode);
    Rule result =
        new Rule(
            name,
            Objects.requireNonNullElse(scope.getKind(), RuleKind.INBOUND),
            scope.getPatterns(),
            when,
            readUnless(when),
            key,
            readLimits(name, key),
            ConcurrencySection.read(fields.getValue("concurrency"), scope),
            breaker,
            timeout,
            retry,
            FallbackSection.read(fields.getValue("fallback"), scope),
            fallbackScope,
            mode.mode(),
            mode.enforcedPercent(),
            fields.getValue("show-keys").parseScalar(KeywordParser::parseBoolean, false));
    if (result.showKeys()
        && rule.getErrors().getReportCount() == initialErrorCount
        && result.streamDeclaredSources().noneMatch(Source::isMasked)
        && (result.key().isEmpty()
            || result.limits().stream()
                .noneMatch(limit -> limit.shared() && limit.banDuration() != null))) {
      fields
          .getValue("show-keys")
          .reportNoEffect("here, because the rule has no source that is masked; remove it");
    }
    return result;
  }

  private RuleScope readScope(LookupSection lookups) {
    RuleScope result = new RuleScope(null, List.of(), lookups);
    for (RuleKind kind : RuleKind.values()) {
      ValueReader patterns = fields.getValue(kind.getYamlKey());
      RuleKind earlierKind = result.getKind();
      if (earlierKind != null) {
        patterns.reportNoEffect(
            "together with `" + earlierKind.getYamlKey() + "`; " + getSecondKindHint(kind));
      } else if (patterns.isPresent()) {
        result =
            new RuleScope(
                kind,
                patterns
                    .validateNotEmpty()
                    .parseItems(text -> PatternSyntax.parsePattern(kind, text)),
                lookups);
      }
    }
    List<String> kindKeys = SectionKeys.listRuleKindKeys();
    if (fields.lacksAllKeys(kindKeys.toArray(new String[0]))) {
      int lastIndex = kindKeys.size() - 1;
      rule.reportError(
          "requires `%s` or `%s`, to select the calls that it guards"
              .formatted(
                  String.join("`, `", kindKeys.subList(0, lastIndex)), kindKeys.get(lastIndex)));
    }
    return result;
  }

  private static String getSecondKindHint(RuleKind kind) {
    return switch (kind) {
      case METHOD ->
          "it specifies a Java method, and an HTTP method goes in the pattern, as in POST /login";
      case INBOUND, OUTBOUND, JDBC -> "a rule guards one kind of call, so write two rules";
    };
  }

  private String readName() {
    ValueReader value = fields.getRequiredValue("name", "api");
    String name = value.parseScalar(NameSyntax::parseRuleName);
    if (name == null) {
      return "rule-on-line-" + rule.getPosition().line();
    }
    names.registerName(name, value.withLabel("this rule"), "rule names must be unique");
    return name;
  }

  private List<Condition> readUnless(List<Condition> when) {
    int errorCountBefore = rule.getErrors().getReportCount();
    List<Condition> unless = ConditionSection.read(fields.getValue("unless"), scope);
    if (!when.isEmpty()
        && when.equals(unless)
        && rule.getErrors().getReportCount() == errorCountBefore) {
      fields
          .getValue("unless")
          .reportError("is the same as `when`, so no call can match; change one");
    }
    return unless;
  }

  private List<Limit> readLimits(String name, List<Source> key) {
    List<ValueReader> items = fields.getValue("limit").validateNotEmpty().getItems();
    int keySourceCount = fields.isMisspelled("key") ? 1 : fields.getValue("key").getItems().size();
    var context =
        new LimitSection.RuleContext(
            name, items.size() > 1, scope, key, keySourceCount, hasRedis, proxies);
    List<Limit> limits = new ArrayList<>();
    for (ValueReader item : items) {
      Limit limit = LimitSection.read(item, context);
      if (limit != null) {
        for (Limit earlier : limits) {
          if (earlier.rate().period().equals(limit.rate().period())
              && !earlier.name().equals(limit.name())) {
            item.reportError("cannot have both a month and 30d; remove one");
          }
        }
        limits.add(limit);
        if (items.size() > 1) {
          names.registerName(
              limit.name(), item, "the limits in a list must have different periods");
        }
      }
    }
    return List.copyOf(limits);
  }

  private void validateGuards(boolean hasBreaker, boolean hasRetry, FallbackScope fallbackScope) {
    if (scope.lacksCapability(RuleKind::supportsTimeout)) {
      fields
          .getValue("timeout")
          .reportNoEffect(
              "here, because only `outbound` calls and `jdbc` calls support a timeout; remove it");
    }
    if (scope.getKind() == RuleKind.JDBC && fields.getValue("timeout").isMapping()) {
      fields.getValue("timeout").reportError("must be one duration on a `jdbc` rule, such as 2s");
    }
    if (!fields.lacksAllKeys("limit", "concurrency")) {
      return;
    }
    boolean canRefuse = hasBreaker || fields.isMisspelled("breaker");
    if (!canRefuse
        && !hasRetry
        && !fields.isMisspelled("retry")
        && !fallbackScope.includesFailure()
        && fields.lacksAllKeys("timeout")) {
      rule.reportError("requires a guard: `limit`, `concurrency`, `breaker`, `timeout` or `retry`");
      return;
    }
    fields
        .getValue("key")
        .reportNoEffect(
            "without `limit` or `concurrency`; to partition a breaker, set `key` under `breaker`");
    if (!canRefuse && !fallbackScope.includesFailure()) {
      fields
          .getValue("fallback")
          .reportNoEffect(
              "with only `timeout` or `retry`, which refuse no call; add a `breaker`, or `for: failure`");
    }
  }
}
