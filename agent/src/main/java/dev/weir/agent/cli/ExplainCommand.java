package dev.weir.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.agent.cli.Explanation.MatchedRule;
import dev.weir.agent.cli.Explanation.UnmatchedRule;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.DatabaseCall;
import dev.weir.rules.match.RolloutSelector;
import dev.weir.rules.match.RuleMatcher;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.net.JdbcUrl;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "explain",
    description = "Shows which rules match a call, with which key, and why the others do not.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class ExplainCommand extends RulesCommand {
  @Parameters(
      index = "1",
      paramLabel = "METHOD",
      description =
          "The HTTP method, such as GET. For a database, its JDBC URL and no other argument.")
  private String httpMethod;

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "URL",
      description = "A URL; for an inbound request, its path is enough.")
  private @Nullable String url;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "'Name: value'",
      description = "A request header. May be repeated.")
  private List<String> headers = new ArrayList<>();

  @Option(
      names = {"-d", "--data"},
      paramLabel = "TEXT",
      description = "The request body: a form or JSON, unless -H gives another Content-Type.")
  private @Nullable String data;

  @Option(
      names = "--ip",
      paramLabel = "ADDRESS",
      defaultValue = "127.0.0.1",
      description = "The peer address of the connection (default: ${DEFAULT-VALUE}).")
  private String ip;

  @Option(names = "--user", paramLabel = "NAME", description = "The authenticated user.")
  private @Nullable String user;

  @Option(
      names = "--claim",
      paramLabel = "NAME=VALUE",
      description = "A claim of the verified token. Repeat it for a list.")
  private List<String> claims = new ArrayList<>();

  @Option(names = "--outbound", description = "Treats the call as outbound instead of inbound.")
  private boolean outbound;

  @Option(
      names = "--expect",
      split = ",",
      paramLabel = "RULE",
      description = "Exits with 1 unless exactly these rules match. For none, pass ''.")
  private @Nullable List<String> expectedNames;

  @Option(names = "--json", description = "Prints the result as JSON.")
  private boolean json;

  @Override
  void execute(RuleFile file) throws CommandException {
    Explanation explanation = explainCall(file, parseCall());
    if (json) {
      System.out.println(TextFormat.formatJson(explanation));
    } else {
      printExplanation(explanation);
    }
    List<String> failures = new ArrayList<>();
    for (String name : explanation.missing()) {
      boolean exists = file.rules().stream().anyMatch(rule -> rule.name().equals(name));
      failures.add(
          name
              + " was expected to match, but "
              + (exists ? "does not." : "there is no such rule."));
    }
    explanation
        .unexpected()
        .forEach(name -> failures.add(name + " matches, but was not expected to."));
    if (!failures.isEmpty()) {
      throw new CommandException(String.join(System.lineSeparator(), failures));
    }
  }

  private Explanation explainCall(RuleFile file, Call call) {
    List<MatchedRule> matched = new ArrayList<>();
    List<UnmatchedRule> unmatched = new ArrayList<>();
    for (Rule rule : file.rules()) {
      explainMismatch(rule, call, file.trustedProxies())
          .ifPresentOrElse(
              reason -> unmatched.add(new UnmatchedRule(rule.name(), reason)),
              () ->
                  matched.add(
                      new MatchedRule(
                          rule.name(),
                          !new RolloutSelector(rule, file.trustedProxies()).isEnforced(call),
                          MatchFormatter.describeMatch(rule, call, file.trustedProxies()))));
    }
    List<String> matchedNames = matched.stream().map(MatchedRule::name).toList();
    List<String> expected =
        expectedNames == null
            ? matchedNames
            : expectedNames.stream()
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    return new Explanation(
        describeCall(call),
        matched,
        unmatched,
        expected.stream().filter(name -> !matchedNames.contains(name)).toList(),
        matchedNames.stream().filter(name -> !expected.contains(name)).toList());
  }

  private static void printExplanation(Explanation explanation) {
    System.out.println(explanation.call());
    printSection(
        explanation.matched().isEmpty() ? "No rule matches." : "Matching rules:",
        explanation.matched().stream()
            .map(rule ->
                rule.name()
                    + (rule.shadow() ? " (shadow mode)" : "")
                    + "\n"
                    + String.join("\n", rule.details()).indent(2))
            .toList());
    if (!explanation.unmatched().isEmpty()) {
      printSection(
          "Rules that do not match:",
          explanation.unmatched().stream()
              .map(rule -> rule.name() + ": " + rule.reason())
              .toList());
    }
  }

  private static void printSection(String heading, List<String> entries) {
    System.out.println();
    System.out.println(heading);
    entries.forEach(entry -> System.out.print(entry.indent(2)));
  }

  private String describeCall(Call call) {
    if (call instanceof DatabaseCall databaseCall) {
      return "A connection to the database " + databaseCall.getUrl();
    }
    return outbound
        ? "Outbound %s %s://%s:%d%s"
            .formatted(
                call.getHttpMethod(),
                call.getScheme(),
                call.getHost(),
                call.getPort(),
                call.getPath())
        : "Inbound %s %s from %s"
            .formatted(call.getHttpMethod(), call.getPath(), call.getPeerAddress());
  }

  private Optional<String> explainMismatch(Rule rule, Call call, TrustedProxies proxies) {
    RuleKind httpKind = outbound ? RuleKind.OUTBOUND : RuleKind.INBOUND;
    if (rule.kind() != (call instanceof DatabaseCall ? RuleKind.JDBC : httpKind)) {
      return Optional.of(
          "it guards "
              + RuleFormatter.describeKind(rule)
              + " "
              + TextFormat.joinItems(" or ", rule.patterns()));
    }
    return rule.mode() == Rule.Mode.OFF
        ? Optional.of("it is off")
        : new RuleMatcher(rule, proxies).explainMismatch(call);
  }

  private Call parseCall() {
    if (httpMethod.regionMatches(true, 0, "jdbc:", 0, "jdbc:".length())) {
      if (url != null
          || outbound
          || user != null
          || !claims.isEmpty()
          || !headers.isEmpty()
          || data != null) {
        throw createUsageError("A JDBC URL takes no other argument or option");
      }
      return new DatabaseCall(JdbcUrl.parse(httpMethod));
    }
    if (url == null) {
      throw createUsageError("Missing required parameter: 'URL'");
    }
    if (!httpMethod.matches("[A-Za-z-]+")) {
      throw createUsageError("METHOD is an HTTP method such as GET, not '" + httpMethod + "'");
    }
    UrlArgument parsedUrl = UrlArgument.parse(url);
    if (parsedUrl == null || (outbound && parsedUrl.host() == null)) {
      throw createUsageError(
          "URL must look like https://host/path" + (outbound ? "" : " or /path"));
    }
    return new CommandLineCall(
        httpMethod.toUpperCase(Locale.ROOT),
        parsedUrl,
        parseHeaders(),
        outbound ? null : validateIpOption(ip),
        user,
        parseClaims(),
        data == null ? new byte[0] : data.getBytes(UTF_8));
  }

  private Map<String, List<String>> parseClaims() {
    Map<String, List<String>> valuesByName = new HashMap<>();
    for (String claim : claims) {
      String[] parts = claim.split("=", 2);
      if (parts.length < 2 || parts[0].isBlank()) {
        throw createUsageError("A claim is written as --claim NAME=VALUE");
      }
      valuesByName.computeIfAbsent(parts[0].strip(), name -> new ArrayList<>()).add(parts[1]);
    }
    return valuesByName;
  }

  private Map<String, List<String>> parseHeaders() {
    Map<String, List<String>> valuesByName = new HashMap<>();
    for (String header : headers) {
      String[] parts = header.split(":", 2);
      if (parts.length < 2 || parts[0].isBlank()) {
        throw createUsageError("A header is written as -H 'Name: value'");
      }
      valuesByName
          .computeIfAbsent(parts[0].strip().toLowerCase(Locale.ROOT), name -> new ArrayList<>())
          .add(parts[1].strip());
    }
    if (data != null) {
      valuesByName.putIfAbsent("content-type", List.of("application/x-www-form-urlencoded"));
    }
    return valuesByName;
  }
}
