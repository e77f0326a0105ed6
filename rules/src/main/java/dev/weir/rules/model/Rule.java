package dev.weir.rules.model;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rule of the rules file.
 *
 * @param patterns never empty, and all of this rule's {@code kind}
 * @param when the rule applies only if one of these matches, or if the list is empty
 * @param unless the rule does not apply if any of these matches
 * @param mode capped by that of the file
 * @param enforcedPercent the percentage of keys for which the rule is enforced, while the others
 *     are shadowed; 0 unless {@code mode} is {@code ENFORCE}
 * @param showKeys true if values that may be secrets are displayed unmasked
 */
public record Rule(
    String name,
    RuleKind kind,
    List<CallPattern> patterns,
    List<Condition> when,
    List<Condition> unless,
    List<Source> key,
    List<Limit> limits,
    @Nullable ConcurrencySettings concurrency,
    @Nullable BreakerSettings breaker,
    @Nullable TimeoutSettings timeout,
    @Nullable RetrySettings retry,
    @Nullable Fallback fallback,
    FallbackScope fallbackScope,
    Mode mode,
    double enforcedPercent,
    boolean showKeys) {

  /**
   * Whether a rule's refusals are enforced, only counted and logged, or not evaluated. The order is
   * from the strongest to the weakest.
   */
  public enum Mode {
    ENFORCE,
    SHADOW,
    OFF
  }

  /** Returns true if the rule is enforced for some keys, and shadowed for the others. */
  public boolean isPartiallyEnforced() {
    return mode == Mode.ENFORCE && enforcedPercent < 100;
  }

  /** Returns the mode in the rules file's syntax, such as {@code shadow} or {@code 12.5%}. */
  public String formatMode() {
    return isPartiallyEnforced()
        ? BigDecimal.valueOf(enforcedPercent).stripTrailingZeros().toPlainString() + "%"
        : mode.name().toLowerCase(Locale.ROOT);
  }

  /** Returns the stage at which this rule is evaluated. */
  public DecisionStage getStage() {
    return switch (kind) {
      case INBOUND ->
          streamSources().anyMatch(Source::requiresAuthentication)
              ? DecisionStage.USER
              : DecisionStage.REQUEST;
      case OUTBOUND -> DecisionStage.OUTBOUND;
      case METHOD -> DecisionStage.METHOD;
      case JDBC -> DecisionStage.JDBC;
    };
  }

  /** Returns the fallback of a call that this rule refuses, or null if there is none. */
  public @Nullable Fallback getRefusalFallback() {
    return fallbackScope.includesRefusal() ? fallback : null;
  }

  /** Returns the fallback of a call that fails, or null if there is none. */
  public @Nullable Fallback getFailureFallback() {
    return fallbackScope.includesFailure() ? fallback : null;
  }

  /**
   * Returns true if a limit or {@code concurrency} can delay a call, through {@code wait} or {@code
   * queue}.
   */
  public boolean canDelayCalls() {
    return (concurrency != null && concurrency.hasQueue())
        || limits.stream().anyMatch(limit -> limit.queueSize() > 0 || !limit.maxWait().isZero());
  }

  /**
   * Returns the sources that a method rule reads from the enclosing request; none for other kinds.
   */
  public List<Source> listRequestSourcesOfMethod() {
    return kind == RuleKind.METHOD
        ? streamSources().filter(source -> source.kind() != Source.Kind.ARG).distinct().toList()
        : List.of();
  }

  /** Returns the sources that are read from a call: each lookup is replaced by its origin. */
  public Stream<Source> streamSources() {
    return streamDeclaredSources().map(Source::getOrigin);
  }

  /** Returns the sources of the key, the conditions, the overrides and the breaker's key. */
  public Stream<Source> streamDeclaredSources() {
    Stream<Source> conditionSources =
        streamConditions().flatMap(condition -> condition.values().keySet().stream());
    Stream<Source> breakerKeySources = breaker == null ? Stream.empty() : breaker.key().stream();
    Stream<Source> overrideSources =
        limits.stream().map(Limit::overridesBy).filter(Objects::nonNull);
    return Stream.of(key.stream(), conditionSources, overrideSources, breakerKeySources)
        .flatMap(sources -> sources);
  }

  /** Returns the values that the conditions and the overrides list for {@code source}. */
  public Stream<String> streamListedValues(Source source) {
    return Stream.concat(
        streamConditions()
            .flatMap(condition -> condition.values().getOrDefault(source, List.of()).stream()),
        limits.stream()
            .filter(limit ->
                List.of(source)
                    .equals(limit.overridesBy() == null ? key : List.of(limit.overridesBy())))
            .flatMap(limit -> limit.overrides().keySet().stream()));
  }

  private Stream<Condition> streamConditions() {
    return (concurrency == null
            ? Stream.of(when, unless)
            : Stream.of(when, unless, concurrency.highPriority(), concurrency.lowPriority()))
        .flatMap(List::stream);
  }
}
