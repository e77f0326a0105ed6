package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.CallPattern;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.Source.Kind;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A rule's kind and patterns, which determine the sources and settings that it may use. */
final class RuleScope {
  private static final List<String> SOURCE_KEYWORDS =
      List.of(
          "ip",
          "user",
          "claim",
          "host",
          "http-method",
          "path",
          "header",
          "query",
          "cookie",
          "form",
          "json",
          "arg",
          "lookup");
  private static final Pattern SOURCE_NAME = Pattern.compile("[^\\s\\p{Cntrl}&=,]+");
  private static final int MAX_ARGUMENT_INDEX = 254;

  private final @Nullable RuleKind kind;
  private final List<CallPattern> patterns;
  private final LookupSection lookups;

  /** The path variables that every pattern defines; null if there is no valid pattern. */
  private final @Nullable Set<String> commonVariables;

  /**
   * Creates the scope of one rule.
   *
   * @param kind null if the rule specifies none, in which case every source and setting is accepted
   */
  RuleScope(@Nullable RuleKind kind, List<CallPattern> patterns, LookupSection lookups) {
    this.lookups = lookups;
    this.kind = kind;
    this.patterns = patterns;
    this.commonVariables = patterns.isEmpty() ? null : findCommonVariables(patterns);
  }

  @Nullable RuleKind getKind() {
    return kind;
  }

  List<CallPattern> getPatterns() {
    return patterns;
  }

  /** Returns false if the kind is unknown, so that a missing kind causes no further errors. */
  boolean lacksCapability(Predicate<RuleKind> capability) {
    return kind != null && !capability.test(kind);
  }

  List<Source> readSources(ValueReader value) {
    if (!value.isPresent()) {
      return List.of();
    }
    List<Source> sources = value.parseItems(this::parseSupportedSource);
    if (sources.size() > 1 && new HashSet<>(sources).size() < sources.size()) {
      value.reportError("has a duplicate source; remove one");
    }
    return sources;
  }

  Source parseSupportedSource(String text) {
    Source source = parseSource(text);
    if (lookups.isValid(source)) {
      requireSupported(source.getOrigin(), source.lookup() == null ? "" : " through its lookup");
    }
    return source;
  }

  private void requireSupported(Source source, String indirection) {
    if (kind != null && !kind.supportsSource(source.kind())) {
      String sourceLabel = source.toString().replaceFirst("(?s):.*", ":…");
      throw new InvalidValueException(
          "uses `"
              + sourceLabel
              + "`"
              + indirection
              + ", which `"
              + kind.getYamlKey()
              + "` calls do not have; use another source");
    }
    if (source.kind() == Kind.PATH_VARIABLE && commonVariables != null) {
      require(
          commonVariables.contains(source.name()),
          "uses `path:NAME`"
              + indirection
              + ", so each of the rule's patterns must contain that `{NAME}`");
    }
  }

  private Source parseSource(String text) {
    String[] parts = text.split(":", 2);
    String keyword = KeywordParser.normalizeKeyword(parts[0]);
    String name = parts.length == 1 ? "" : parts[1].strip();
    return switch (keyword) {
      case "ip" -> createUnnamedSource(Kind.IP, parts);
      case "user" -> createUnnamedSource(Kind.USER, parts);
      case "claim" -> createNamedSource(Kind.CLAIM, name);
      case "host" -> createUnnamedSource(Kind.HOST, parts);
      case "http-method" -> createUnnamedSource(Kind.HTTP_METHOD, parts);
      case "path" ->
          parts.length == 1
              ? createUnnamedSource(Kind.PATH, parts)
              : createNamedSource(Kind.PATH_VARIABLE, name);
      case "header" -> createNamedSource(Kind.HEADER, name);
      case "query" -> createNamedSource(Kind.QUERY, name);
      case "cookie" -> createNamedSource(Kind.COOKIE, name);
      case "form" -> createNamedSource(Kind.FORM, name);
      case "json" -> createJsonSource(name);
      case "lookup" -> lookups.resolveSource(name);
      case "arg" -> createNamedSource(Kind.ARG, name);
      default ->
          throw new InvalidValueException(
              "must be a source: ip, user, host, http-method, path, path:NAME, header:NAME,"
                  + " query:NAME, cookie:NAME, form:NAME, json:/POINTER, claim:NAME, lookup:NAME or arg:N"
                  + KeywordParser.formatSuggestion(keyword, SOURCE_KEYWORDS));
    };
  }

  private static Source createUnnamedSource(Kind kind, String[] parts) {
    require(parts.length == 1, "has a name after a source that takes no name; remove the colon");
    return new Source(kind, "");
  }

  private static Source createNamedSource(Kind kind, String name) {
    NameSyntax.requireMatch(
        SOURCE_NAME, name, "requires one name after a colon, as in header:X-Api-Key or arg:0");
    return new Source(
        kind,
        switch (kind) {
          case HEADER -> HttpSyntax.parseToken(name).toLowerCase(Locale.ROOT);
          case ARG -> Long.toString(NumberSyntax.parseInteger(name, 0, MAX_ARGUMENT_INDEX));
          default -> name;
        });
  }

  private static Source createJsonSource(String pointer) {
    require(
        pointer.startsWith("/") && !pointer.matches("(?s).*(\\p{Cntrl}|~(?![01])).*"),
        "requires a JSON pointer after the colon, as in json:/username or json:/user/email");
    return new Source(Kind.JSON, pointer);
  }

  private static Set<String> findCommonVariables(List<CallPattern> patterns) {
    Set<String> common = new HashSet<>(PathSyntax.findVariableNames(patterns.get(0).toString()));
    for (CallPattern pattern : patterns.subList(1, patterns.size())) {
      common.retainAll(new HashSet<>(PathSyntax.findVariableNames(pattern.toString())));
    }
    return common;
  }
}
