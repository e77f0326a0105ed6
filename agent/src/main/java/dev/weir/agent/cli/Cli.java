package dev.weir.agent.cli;

import dev.weir.agent.runtime.Agent;
import dev.weir.rules.yaml.InvalidRulesException;
import dev.weir.rules.yaml.RulesSchema;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The command-line entry point. The exit status is 0 for success, 1 for an error, and 2 for a usage
 * error.
 */
@Command(
    name = "java -jar weir-agent.jar",
    description = {
      "Rate limits and circuit breakers for any JVM service. To guard one:",
      "  java -javaagent:weir-agent.jar=rules.yaml -jar app.jar"
    },
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Cli.VersionProvider.class,
    subcommands = {
      CheckCommand.class,
      ExplainCommand.class,
      ReplayCommand.class,
      QuotaCommand.class,
      BansCommand.class,
      AttachCommand.class,
      InitCommand.class,
      Cli.SchemaCommand.class,
      CommandLine.HelpCommand.class
    })
public final class Cli {
  private Cli() {}

  public static int run(String[] args) {
    return new CommandLine(new Cli())
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Cli::handleUsageError)
        .setExecutionExceptionHandler(Cli::handleCommandError)
        .execute(args);
  }

  private static int handleUsageError(ParameterException error, String[] args) {
    PrintWriter err = error.getCommandLine().getErr();
    err.println(error.getMessage());
    UnmatchedArgumentException.printSuggestions(error, err);
    error.getCommandLine().usage(err);
    return ExitCode.USAGE;
  }

  private static int handleCommandError(
      Exception error, CommandLine command, ParseResult parseResult) throws Exception {
    if (!(error instanceof CommandException || error instanceof InvalidRulesException)) {
      throw error;
    }
    command.getErr().println(error.getMessage());
    return ExitCode.SOFTWARE;
  }

  @Command(name = "schema", description = "Prints the rules file's JSON Schema, for editors.")
  static final class SchemaCommand implements Runnable {
    @Override
    public void run() {
      System.out.println(RulesSchema.readJson().strip());
    }
  }

  static final class VersionProvider implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"Weir " + Agent.getVersion()};
    }
  }
}
