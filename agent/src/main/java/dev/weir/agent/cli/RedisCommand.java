package dev.weir.agent.cli;

import dev.weir.agent.redis.RedisCommandException;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Option;

/** A command that uses the Redis that its rules file names, and prints a report. */
abstract class RedisCommand extends RulesCommand {
  /**
   * Replaces the file's {@code timeout}: a newly started JVM is slow, and no request is waiting.
   */
  private static final Duration REDIS_TIMEOUT = Duration.ofSeconds(5);

  @Option(names = "--json", description = "Prints the result as JSON.")
  private boolean json;

  /** A record whose components are the fields of the JSON output. */
  interface CommandReport {
    List<String> formatLines();
  }

  interface RedisQuery {
    CommandReport createReport(RedisScriptClient client, RedisSettings settings)
        throws CommandException;
  }

  /** Connects to {@code redis}, and prints the report of {@code query}. */
  final void printReport(RedisSettings redis, RedisQuery query) throws CommandException {
    RedisSettings settings =
        new RedisSettings(redis.connection(), redis.namespace(), REDIS_TIMEOUT, redis.onFailure());
    try (RedisScriptClient client = RedisScriptClient.createWithoutLog(settings)) {
      CommandReport report = query.createReport(client, settings);
      System.out.println(
          json
              ? TextFormat.formatJson(report)
              : String.join(System.lineSeparator(), report.formatLines()));
    } catch (RedisCommandException e) {
      throw new CommandException(
          "Cannot use Redis at "
              + TextFormat.joinItems(", ", redis.connection().addresses())
              + ": "
              + e.getMessage());
    }
  }

  final Rule findRule(RuleFile file, String ruleName) throws CommandException {
    List<String> names = file.rules().stream().map(Rule::name).toList();
    if (!names.contains(ruleName)) {
      throw new CommandException(
          getRulesPath()
              + " has no rule '"
              + ruleName
              + "'. Its rules: "
              + TextFormat.joinItems(", ", names));
    }
    return file.rules().get(names.indexOf(ruleName));
  }
}
