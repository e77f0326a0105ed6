package dev.weir.agent.cli;

import dev.weir.agent.runtime.StartResult;
import dev.weir.rules.yaml.FileLoader;
import dev.weir.rules.yaml.InvalidRulesException;
import dev.weir.rules.yaml.RulesReader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "attach", description = "Loads the agent into a running JVM.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class AttachCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  private long pid;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "The rules file, which that JVM reads and then watches.")
  private Path rulesPath;

  @Override
  public Integer call() throws CommandException, InvalidRulesException {
    // Checks only that the file is readable: the target validates it, with its own environment.
    RulesReader.readBytes(rulesPath, new FileLoader());
    if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
      throw new CommandException(
          "This Java runtime lacks the jdk.attach module: run the command with a JDK.");
    }
    List<String> responseLines = TargetJvm.fromPid(pid).loadAgent(rulesPath);
    if (responseLines.isEmpty()) {
      throw new CommandException(
          "Process " + pid + " did not confirm that Weir started. See its standard error.");
    }
    System.out.println(
        switch (StartResult.valueOf(responseLines.get(0))) {
          case STARTED ->
              "Weir now guards process " + pid + " with " + rulesPath.toAbsolutePath() + ".";
          case ALREADY_RUNNING ->
              "Weir is already running in process "
                  + pid
                  + ", and keeps its rules file. Nothing changed.";
          case BAD_RULES ->
              throw createInvalidRulesError(responseLines.subList(1, responseLines.size()));
        });
    return ExitCode.OK;
  }

  private CommandException createInvalidRulesError(List<String> validationErrors) {
    return new CommandException(
        TextFormat.joinItems("\n", validationErrors)
            + "\nWeir did not start, and process "
            + pid
            + " is unaffected.");
  }
}
