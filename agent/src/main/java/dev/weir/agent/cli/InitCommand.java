package dev.weir.agent.cli;

import dev.weir.rules.yaml.StarterFile;
import java.net.URI;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "init", description = "Prints a commented starter file, in shadow mode.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class InitCommand implements Callable<Integer> {
  @Option(
      names = "--from",
      paramLabel = "URL",
      description =
          "Prints rules for the routes, hosts and databases that the agent with this admin URL has seen.")
  private @Nullable String adminUrl;

  @Option(
      names = "--token",
      paramLabel = "TOKEN",
      description = "That agent's admin.token. The default is the variable WEIR_ADMIN_TOKEN.")
  private @Nullable String token;

  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws CommandException {
    if (adminUrl == null) {
      if (token != null) {
        throw new ParameterException(spec.commandLine(), "--token requires --from");
      }
      System.out.print(StarterFile.readText());
      return ExitCode.OK;
    }
    URI statusUrl = AdminClient.parseStatusUrl(adminUrl);
    if (statusUrl == null) {
      // The argument is not repeated, since it may contain a password.
      throw new ParameterException(
          spec.commandLine(),
          "--from takes the admin port's URL with no credentials or query, such as http://127.0.0.1:9464");
    }
    ObservedTraffic traffic =
        AdminClient.fetchTraffic(
            statusUrl, token == null ? System.getenv("WEIR_ADMIN_TOKEN") : token);
    System.out.print(ShadowRulesGenerator.generateFile(traffic));
    return ExitCode.OK;
  }
}
