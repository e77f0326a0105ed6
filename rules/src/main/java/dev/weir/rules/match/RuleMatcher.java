package dev.weir.rules.match;

import dev.weir.rules.call.Call;
import dev.weir.rules.model.Condition;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.net.HostNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches calls against a rule's patterns, {@code when} and {@code unless}. */
public final class RuleMatcher {
  private final Rule rule;
  private final PatternMatcher[] patterns;
  private final ValueMatcher[][] when;
  private final ValueMatcher[][] unless;
  private final boolean hasConditions;

  public RuleMatcher(Rule rule, TrustedProxies proxies) {
    this.rule = rule;
    patterns = PatternMatcher.ofAll(rule.patterns());
    ClientIpResolver resolver = ClientIpResolver.of(proxies);
    // A second value can make a rule apply, and can never exempt a call from it.
    when = compileConditions(rule.when(), /* allValuesRequired= */ false, rule, resolver);
    unless = compileConditions(rule.unless(), /* allValuesRequired= */ true, rule, resolver);
    hasConditions = when.length > 0 || unless.length > 0;
  }

  public boolean matches(Call call) {
    return matchesPattern(call) && (!hasConditions || meetsConditions(call));
  }

  /**
   * Returns true if the rule can match a call to {@code address}, which is {@code host:port}, or
   * empty for calls that have no destination.
   */
  public boolean matchesAddress(String address) {
    int colonIndex = address.lastIndexOf(':');
    if (colonIndex < 0) {
      return true;
    }
    String host = HostNames.canonicalize(address.substring(0, colonIndex));
    int port = Integer.parseInt(address.substring(colonIndex + 1));
    return Stream.of(patterns).anyMatch(pattern -> pattern.matchesDestination(host, port));
  }

  /** Returns the reason why the rule does not match {@code call}, or empty if it matches. */
  public Optional<String> explainMismatch(Call call) {
    if (!matchesPattern(call)) {
      return Optional.of(
          IntStream.range(0, patterns.length)
              .mapToObj(i -> rule.patterns().get(i) + ": " + patterns[i].findMismatch(call))
              .collect(Collectors.joining("; ")));
    }
    if (when.length > 0 && findFirstMatch(when, call) == null) {
      Stream<ValueMatcher> failed =
          Stream.of(when).flatMap(Stream::of).filter(v -> !v.matches(call));
      return Optional.of("\"when\" does not match: " + describeResults(failed, call));
    }
    return Optional.ofNullable(findFirstMatch(unless, call))
        .map(condition -> "\"unless\" matches: " + describeResults(Stream.of(condition), call));
  }

  private static String describeResults(Stream<ValueMatcher> values, Call call) {
    return values
        .map(value -> value.describeResult(call))
        .distinct()
        .collect(Collectors.joining(", and "));
  }

  /** Returns true if one of the patterns matches, whatever the conditions say. */
  public boolean matchesPattern(Call call) {
    for (PatternMatcher pattern : patterns) {
      if (pattern.matches(call)) {
        return true;
      }
    }
    return false;
  }

  /** Like {@link #matches}, but assumes that the user and the claims satisfy {@code when}. */
  public boolean canMatchWithUser(Call call) {
    return matchesPattern(call)
        && (when.length == 0 || canAnyMatchWithUser(when, call))
        && findFirstMatch(unless, call) == null;
  }

  private static boolean canAnyMatchWithUser(ValueMatcher[][] conditions, Call call) {
    return Stream.of(conditions)
        .anyMatch(condition ->
            Stream.of(condition)
                .allMatch(value -> value.requiresAuthentication() || value.matches(call)));
  }

  private boolean meetsConditions(Call call) {
    return (when.length == 0 || findFirstMatch(when, call) != null)
        && findFirstMatch(unless, call) == null;
  }

  static ValueMatcher @Nullable [] findFirstMatch(ValueMatcher[][] conditions, Call call) {
    for (ValueMatcher[] condition : conditions) {
      if (matchesAll(condition, call)) {
        return condition;
      }
    }
    return null;
  }

  private static boolean matchesAll(ValueMatcher[] condition, Call call) {
    for (ValueMatcher value : condition) {
      if (!value.matches(call)) {
        return false;
      }
    }
    return true;
  }

  static ValueMatcher[][] compileConditions(
      List<Condition> conditions,
      boolean allValuesRequired,
      Rule rule,
      ClientIpResolver clientIpResolver) {
    ValueMatcher[][] compiled = new ValueMatcher[conditions.size()][];
    for (int i = 0; i < compiled.length; i++) {
      List<ValueMatcher> values = new ArrayList<>();
      for (Map.Entry<Source, List<String>> entry : conditions.get(i).values().entrySet()) {
        values.add(
            new ValueMatcher(
                entry.getKey(), entry.getValue(), allValuesRequired, rule, clientIpResolver));
      }
      compiled[i] = values.toArray(new ValueMatcher[0]);
    }
    return compiled;
  }
}
