package dev.weir.agent.cli;

import dev.weir.agent.cli.QuotaReport.LimitQuota;
import dev.weir.agent.redis.QuotaClient;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.KeyFormatter;
import dev.weir.rules.match.KeyReader;
import dev.weir.rules.match.MaskedKey;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "quota", description = "Shows or resets one key's quota and ban in Redis.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class QuotaCommand extends RedisCommand {
  @Parameters(index = "1", paramLabel = "RULE", description = "The rule's name.")
  private String ruleName;

  @Parameters(
      index = "2..*",
      paramLabel = "KEY",
      description =
          "The key as the log shows it, or a value for each of its sources; '' for one that the call lacks.")
  private List<String> keyValues = new ArrayList<>();

  @Option(
      names = "--ip",
      paramLabel = "ADDRESS",
      description = "The client address, which replaces a key value that the request lacks.")
  private @Nullable String ip;

  @Option(names = "--reset", description = "Restores the key's full quota, and removes its ban.")
  private boolean reset;

  @Option(
      names = "--unban",
      description =
          "Lifts the key's ban and clears the limit that caused it, but refunds no month.")
  private boolean unban;

  @Override
  void execute(RuleFile file) throws CommandException {
    if (reset && unban) {
      throw createUsageError("--reset also lifts the ban: use either --reset or --unban");
    }
    Rule rule = findRule(file, ruleName);
    QuotaKey key = parseKey(rule, file.trustedProxies());
    RedisSettings redis = file.redis();
    if (redis == null || rule.limits().stream().noneMatch(Limit::shared)) {
      throw new CommandException(
          "Rule '"
              + ruleName
              + "' has no limit in Redis: "
              + (rule.limits().isEmpty()
                  ? "it sets no limit."
                  : "each process keeps its own counts."));
    }
    printReport(
        redis,
        (client, settings) -> createReport(new QuotaClient(client, settings), rule, file, key));
  }

  private QuotaReport createReport(QuotaClient client, Rule rule, RuleFile file, QuotaKey key)
      throws CommandException {
    String keyText =
        key instanceof QuotaKey.Plain plain
            ? new KeyFormatter(rule, rule.key()).formatMasked(plain.key().key())
            : ((QuotaKey.Masked) key).key().text();
    KeyQuotas quotas = new KeyQuotas(client, rule, file.trustedProxies(), key);
    KeyQuotas.Snapshot snapshot = quotas.readSnapshot();
    String action = reset ? "reset" : unban ? "unban" : null;
    if (action != null) {
      String subject = "Rule '" + ruleName + "'" + (keyText.isEmpty() ? "" : ", key " + keyText);
      if (!snapshot.hasState()) {
        throw new CommandException(
            subject
                + " has no state in Redis, so nothing was changed. It is unused, has refilled, or is misspelled.");
      }
      if (unban && snapshot.limits().stream().noneMatch(LimitQuota::isBanned)) {
        throw new CommandException(subject + " is not banned in Redis, so nothing was changed.");
      }
      quotas.getAddresses().forEach(reset ? client::resetQuota : client::liftBans);
      snapshot = quotas.readSnapshot();
    }
    return new QuotaReport(ruleName, keyText, action, snapshot.hasState(), snapshot.limits());
  }

  private QuotaKey parseKey(Rule rule, TrustedProxies proxies) {
    // A shell splits a key of several values that is pasted without quotes.
    MaskedKey masked = MaskedKey.parse(String.join(" ", keyValues).strip());
    if (masked != null && !masked.storeDigests().isEmpty()) {
      return new QuotaKey.Masked(masked);
    }
    if (masked != null || keyValues.stream().anyMatch(ValueDigest::hasPrefix)) {
      throw createUsageError(
          "A masked KEY needs the `@` and the digest that follow it in the log, on the dashboard and in `bans`."
              + " Copy all of it, or give the value itself");
    }
    return new QuotaKey.Plain(buildKey(rule, proxies));
  }

  private CallKey buildKey(Rule rule, TrustedProxies proxies) {
    List<Source> sources = rule.key();
    List<String> values = listKeyValues(sources);
    if (values.size() != sources.size()) {
      throw createUsageError(
          "Rule '"
              + ruleName
              + (sources.isEmpty()
                  ? "' has no key, so omit KEY"
                  : "' needs one KEY for each of: " + TextFormat.joinItems(", ", sources)));
    }
    return CallKey.joinParts(
        IntStream.range(0, values.size())
            .mapToObj(i -> buildKeyPart(sources.get(i), values.get(i), rule, proxies))
            .toList());
  }

  private List<String> listKeyValues(List<Source> sources) {
    if (keyValues.isEmpty() && ip != null && sources.size() == 1) {
      return List.of(sources.get(0).kind() == Source.Kind.IP ? ip : "");
    }
    // The log separates the values of a key by commas.
    List<String> loggedValues = List.of(String.join(" ", keyValues).split(", ", -1));
    return sources.size() > 1
            && loggedValues.size() == sources.size()
            && (keyValues.size() != sources.size() || keyValues.get(0).endsWith(","))
        ? loggedValues
        : keyValues;
  }

  private CallKey buildKeyPart(Source source, String value, Rule rule, TrustedProxies proxies) {
    if (value.isEmpty()) {
      return buildMissingKeyPart(rule, proxies);
    }
    String missingSuffix = "(no " + source + ")";
    if (value.endsWith(missingSuffix)) {
      String address = value.substring(0, value.length() - missingSuffix.length()).strip();
      return CallKey.ofMissingValue(
          address.isEmpty()
              ? CallKey.EMPTY
              : buildKeyPart(new Source(Source.Kind.IP, ""), address, rule, proxies));
    }
    CallKey canonicalValue = KeyReader.parsePart(source, value, proxies);
    if (canonicalValue == null) {
      throw createUsageError("'" + value + "' is not a value of " + source);
    }
    return canonicalValue;
  }

  private CallKey buildMissingKeyPart(Rule rule, TrustedProxies proxies) {
    if (ip == null && rule.kind() == RuleKind.INBOUND) {
      throw createUsageError(
          "A request that lacks its key is counted by client address: specify it with --ip");
    }
    return CallKey.ofMissingValue(
        ip == null
            ? CallKey.EMPTY
            : buildKeyPart(new Source(Source.Kind.IP, ""), validateIpOption(ip), rule, proxies));
  }
}
