package dev.weir.agent.cli;

import dev.weir.agent.redis.BanFinder;
import dev.weir.agent.redis.BanFinder.Ban;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "bans", description = "Lists the banned keys in Redis, with when each ban ends.")
final class BansCommand extends RedisCommand {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "RULE",
      description = "The rule's name. The default is every rule.")
  private @Nullable String ruleName;

  record BansReport(List<BanEntry> bans) implements CommandReport {
    @Override
    public List<String> formatLines() {
      return bans.isEmpty()
          ? List.of("No key is banned.")
          : bans.stream().map(BanEntry::formatLine).toList();
    }
  }

  /**
   * One key's ban under one limit.
   *
   * @param key empty if the rule has no key
   * @param until an ISO 8601 time in UTC
   */
  record BanEntry(String rule, String limit, String key, String until, long remainingSeconds) {
    static BanEntry of(Ban ban, Instant now) {
      return new BanEntry(
          ban.rule().name(),
          ban.limit().name(),
          ban.key(),
          ban.end().truncatedTo(ChronoUnit.SECONDS).toString(),
          Math.max(1, TextFormat.roundUpToSeconds(Duration.between(now, ban.end()))));
    }

    String formatLine() {
      return (key.isEmpty() ? rule : rule + "  " + key)
          + "  until "
          + until
          + " ("
          + TextFormat.formatDuration(Duration.ofSeconds(remainingSeconds))
          + (limit.equals(rule) ? ")" : "), by " + limit);
    }
  }

  @Override
  void execute(RuleFile file) throws CommandException {
    List<Rule> rules = ruleName == null ? file.rules() : List.of(findRule(file, ruleName));
    List<Limit> limits =
        rules.stream()
            .flatMap(rule -> rule.limits().stream())
            .filter(limit -> limit.banDuration() != null)
            .toList();
    RedisSettings redis = file.redis();
    if (redis == null || limits.stream().noneMatch(Limit::shared)) {
      throw new CommandException(
          (ruleName == null ? getRulesPath() : "Rule '" + ruleName + "'")
              + " has no bans in Redis: "
              + (limits.isEmpty() ? "no limit sets `ban`." : "each process keeps its own."));
    }
    limits.stream()
        .filter(limit -> !limit.shared())
        .forEach(limit ->
            System.err.println(
                "The bans of limit '"
                    + limit.name()
                    + "' are not listed: each process keeps its own."));
    printReport(
        redis, (client, settings) -> createReport(new BanFinder(client, settings).findBans(rules)));
  }

  private static BansReport createReport(List<Ban> bans) {
    Instant now = Instant.now();
    return new BansReport(
        bans.stream()
            .sorted(Comparator.comparing((Ban ban) -> ban.rule().name()).thenComparing(Ban::end))
            .map(ban -> BanEntry.of(ban, now))
            .toList());
  }
}
