package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.AdminSettings;
import dev.weir.rules.model.HeaderStyle;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Secret;
import dev.weir.rules.model.TrustedProxies;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the top level of the file. */
final class FileSection {
  static final int MAX_RULES = 5_000;

  private static final int MAX_KEYS_UPPER_BOUND = 100_000_000;

  /** A /32 is the usual allocation of a whole provider. */
  private static final int MIN_IPV6_PREFIX_LENGTH = 32;

  private static final Pattern HOST =
      Pattern.compile("[A-Za-z0-9._-]+|[0-9A-Fa-f.]*+:[0-9A-Fa-f.]*+:[0-9A-Fa-f:.]*+");

  private FileSection() {}

  static RuleFile read(MappingReader fields, ValidationErrors errors, FileLoader loader) {
    TrustedProxies proxies = readTrustedProxies(fields);
    int errorCountBefore = errors.getReportCount();
    LookupSection lookups = new LookupSection(fields.getAllValues("lookups"));
    Rule.Mode mode = ModeSection.readFileMode(fields.getValue("mode"));
    List<Rule> rules = readRules(fields, mode, proxies, lookups);
    if (!rules.isEmpty() && errors.getReportCount() == errorCountBefore) {
      lookups.reportUnusedLookups();
    }
    if (proxies.ipv6PrefixLength() != TrustedProxies.NONE.ipv6PrefixLength()
        && errors.getReportCount() == errorCountBefore
        && fields.getValue("ipv6-prefix").getErrors().isRootFile()
        && rules.stream().noneMatch(FileSection::mayKeyByAddress)) {
      fields
          .getValue("ipv6-prefix")
          .reportNoEffect("without a rule whose `key` can be a client's address; remove it");
    }
    return new RuleFile(
        rules,
        mode,
        RedisSection.read(fields.getValue("redis")),
        proxies,
        readNonBlankItems(fields.getValue("cors-origins"), HttpSyntax::parseOrigin),
        readHeaderStyles(fields.getValue("headers")),
        fields.getValue("max-keys").parseScalar(FileSection::parseMaxKeys),
        LogSection.read(fields.getValue("log")),
        readAdmin(fields.getValue("admin")),
        lookups.loadTables(loader, proxies, rules));
  }

  /** A request that lacks a value of its key is counted by its address, so any key can be one. */
  private static boolean mayKeyByAddress(Rule rule) {
    return rule.kind() != RuleKind.OUTBOUND
        && (!rule.key().isEmpty() || (rule.breaker() != null && !rule.breaker().key().isEmpty()));
  }

  private static List<Rule> readRules(
      MappingReader fields, Rule.Mode mode, TrustedProxies proxies, LookupSection lookups) {
    if (!fields.hasKey("include")) {
      fields.getRequiredValue("rules", "[]");
    }
    List<ValueReader> items = new ArrayList<>();
    for (ValueReader list : fields.getAllValues("rules")) {
      mergeRules(items, list);
    }
    boolean hasRedis = !fields.lacksAllKeys("redis");
    NameRegistry names = new NameRegistry();
    List<Rule> rules = new ArrayList<>();
    for (ValueReader item : items) {
      rules.add(
          new RuleSection(item.withLabel("this rule"), names, hasRedis, proxies, lookups)
              .read(mode));
    }
    return List.copyOf(rules);
  }

  /** Appends the rules in {@code list} to {@code items}, and removes those that they replace. */
  private static void mergeRules(List<ValueReader> items, ValueReader list) {
    if (list.isPlainScalar("")) {
      list.reportError("has no value; add a rule, or for no rules write `rules: []`");
      return;
    }
    if (!items.isEmpty()) {
      Set<String> newNames = new HashSet<>();
      list.getItems().forEach(item -> findRuleName(item).ifPresent(newNames::add));
      items.removeIf(item -> findRuleName(item).filter(newNames::contains).isPresent());
    }
    items.addAll(list.getItems());
    if (items.size() > MAX_RULES) {
      ValueReader excess = items.get(MAX_RULES);
      throw excess
          .getErrors()
          .addFatalError(
              excess.getPosition(), "the file exceeds the maximum of " + MAX_RULES + " rules");
    }
  }

  private static Optional<String> findRuleName(ValueReader rule) {
    return rule.isMapping()
        ? Optional.ofNullable(
            new MappingReader(rule, SectionKeys.RULE)
                .getValue("name")
                .parseScalar(NameSyntax::parseRuleName))
        : Optional.empty();
  }

  private static TrustedProxies readTrustedProxies(MappingReader fields) {
    ValueReader header = fields.getValue("client-ip-header");
    if (fields.lacksAllKeys("trusted-proxies")) {
      header.reportNoEffect("without `trusted-proxies`; list the proxies that set the header");
    }
    return new TrustedProxies(
        readNonBlankItems(fields.getValue("trusted-proxies"), ConditionSection::parseCidrRange),
        header.parseScalar(HttpSyntax::parseToken, TrustedProxies.NONE.clientIpHeader()),
        fields
            .getValue("ipv6-prefix")
            .parseScalar(
                text -> (int) NumberSyntax.parseInteger(text, MIN_IPV6_PREFIX_LENGTH, 128),
                TrustedProxies.NONE.ipv6PrefixLength()));
  }

  /** Skips blank items, so that {@code ${NAME:-}} can omit one. */
  private static List<String> readNonBlankItems(ValueReader list, Function<String, String> parser) {
    List<String> items =
        new ArrayList<>(list.parseItems(text -> text.isBlank() ? "" : parser.apply(text)));
    items.removeAll(List.of(""));
    return List.copyOf(items);
  }

  private static Set<HeaderStyle> readHeaderStyles(ValueReader value) {
    if (!value.isPresent()) {
      return Set.of(HeaderStyle.STANDARD);
    }
    List<String> keywords =
        value.parseItems(
            text -> KeywordParser.parseKeyword(text, List.of("standard", "legacy", "none")));
    if (keywords.contains("none") && keywords.size() > 1) {
      value.reportError("cannot combine `none` with another value; remove one");
    }
    return keywords.stream()
        .filter(keyword -> !keyword.equals("none"))
        .map(keyword -> KeywordParser.parseEnum(keyword, HeaderStyle.values()))
        .collect(Collectors.toUnmodifiableSet());
  }

  private static int parseMaxKeys(String text) {
    return (int) NumberSyntax.parseInteger(text, 1, MAX_KEYS_UPPER_BOUND);
  }

  private static @Nullable AdminSettings readAdmin(ValueReader value) {
    if (!value.isPresent()) {
      return null;
    }
    MappingReader fields = new MappingReader(value, SectionKeys.ADMIN);
    String token = fields.getValue("token").parseScalar(HttpSyntax::parseHeaderValue, "");
    return new AdminSettings(
        fields.getValue("host").parseScalar(FileSection::parseHost, "127.0.0.1"),
        fields
            .getRequiredValue("port", "9464")
            .parseScalar(text -> (int) NumberSyntax.parseInteger(text, 0, 65_535), 0),
        token.isEmpty() ? null : new Secret(token));
  }

  private static String parseHost(String text) {
    String host = text.strip().replaceFirst("^\\[(.*)]$", "$1");
    require(
        HOST.matcher(host).matches(),
        "must be an IP address or a host name with no port, such as 0.0.0.0");
    return host;
  }
}
