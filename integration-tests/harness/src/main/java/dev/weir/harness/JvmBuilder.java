package dev.weir.harness;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Configures a forked JVM. Each has its own working directory, which holds its {@code rules.yaml}.
 *
 * <pre>{@code
 * try (ForkedProcess app = JvmBuilder.of(Shop.class).rules("...").start()) {
 *   assertThat(app.getHttpClient().getStatuses("/api", 2)).containsExactly(200, 429);
 * }
 * }</pre>
 */
public final class JvmBuilder {
  private static final List<String> FAST_STARTUP_OPTIONS =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m");

  private final Path workingDirectory = BuildPaths.createTempDirectory("jvm");
  private final List<String> launchTarget;
  private final List<String> commandPrefix = new ArrayList<>();
  private final List<Path> classPath = new ArrayList<>();
  private final List<String> options = new ArrayList<>(FAST_STARTUP_OPTIONS);
  private final List<String> arguments = new ArrayList<>();
  private final Map<String, String> environment = new HashMap<>();
  private Jdk jdk = Jdk.current();
  private boolean agentEnabled = true;

  private JvmBuilder(String... launchTarget) {
    this.launchTarget = List.of(launchTarget);
  }

  /** Runs {@code mainClass} with only the classes of its Maven module on the class path. */
  public static JvmBuilder of(Class<?> mainClass) {
    return ofLaunchTarget(mainClass.getName())
        .classPath(List.of(FixtureClasses.getCodeSource(mainClass)));
  }

  /** Runs {@code launchTarget}: a class name, {@code -jar FILE} or {@code -m MODULE}. */
  public static JvmBuilder ofLaunchTarget(String... launchTarget) {
    return new JvmBuilder(launchTarget);
  }

  /** Runs one of Weir's commands. */
  public static JvmBuilder ofWeirCommand(String... arguments) {
    return ofLaunchTarget("-jar", BuildPaths.getAgentJar().toString())
        .withoutAgent()
        .arguments(arguments);
  }

  /**
   * Renames types in the class directories added so far. See {@link
   * FixtureClasses#JAKARTA_TO_JAVAX}.
   */
  public JvmBuilder renameTypes(Map<String, String> prefixes) {
    if (!prefixes.isEmpty()) {
      classPath.replaceAll(entry ->
          Files.isDirectory(entry) ? FixtureClasses.copyWithRenamedTypes(entry, prefixes) : entry);
    }
    return this;
  }

  /** See {@link MavenResolver#resolve}. */
  public JvmBuilder libraries(String... coordinates) {
    return coordinates.length == 0 ? this : classPath(MavenResolver.resolve(coordinates));
  }

  /**
   * Compiles the sources in {@code directory} against the class path so far, with its annotation
   * processors, and puts the result first on the class path.
   */
  public JvmBuilder compileSources(Path directory) {
    Path output = BuildPaths.createTempDirectory("classes");
    JvmBuilder compiler =
        ofLaunchTarget("-m", "jdk.compiler/com.sun.tools.javac.Main")
            .withoutAgent()
            .arguments(
                "-proc:full", "-parameters", "-d", output.toString(), "-cp", joinClassPath());
    for (Path source : FixtureClasses.listFiles(directory.toAbsolutePath())) {
      compiler.arguments(source.toString());
    }
    ForkedProcess javac = compiler.runToCompletion();
    if (javac.awaitExit() != 0) {
      throw new IllegalStateException("Cannot compile " + directory + javac);
    }
    classPath.add(0, output);
    return this;
  }

  public JvmBuilder classPath(List<Path> entries) {
    classPath.addAll(entries);
    return this;
  }

  public JvmBuilder rules(String yaml) {
    return file(ForkedProcess.RULES_FILE_NAME, yaml);
  }

  public JvmBuilder file(String name, String content) {
    Path file = workingDirectory.resolve(name);
    UncheckedIo.call(() -> Files.createDirectories(file.getParent()));
    UncheckedIo.call(() -> Files.writeString(file, content));
    return this;
  }

  public JvmBuilder jdk(Jdk jdk) {
    this.jdk = jdk;
    return this;
  }

  /** Omits the options that trade peak performance for start-up time, as a benchmark must. */
  public JvmBuilder withDefaultJvmOptions() {
    options.removeAll(FAST_STARTUP_OPTIONS);
    return this;
  }

  /** Omits the {@code -javaagent} option. */
  public JvmBuilder withoutAgent() {
    agentEnabled = false;
    return this;
  }

  /** Runs {@code java} through a command that executes its arguments, such as {@code taskset}. */
  public JvmBuilder commandPrefix(List<String> command) {
    commandPrefix.addAll(command);
    return this;
  }

  public JvmBuilder options(String... options) {
    this.options.addAll(List.of(options));
    return this;
  }

  public JvmBuilder arguments(String... arguments) {
    this.arguments.addAll(List.of(arguments));
    return this;
  }

  public JvmBuilder env(String name, String value) {
    environment.put(name, value);
    return this;
  }

  public ForkedProcess start() {
    ProcessBuilder process = new ProcessBuilder(buildCommandLine());
    process
        .environment()
        .keySet()
        .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "WEIR_RULES"));
    process.environment().putAll(environment);
    return new ForkedProcess(process, workingDirectory);
  }

  /** Starts the JVM and waits for it to exit. */
  public ForkedProcess runToCompletion() {
    try (ForkedProcess process = start()) {
      process.awaitExit();
      return process;
    }
  }

  private String joinClassPath() {
    return classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  private List<String> buildCommandLine() {
    List<String> command = new ArrayList<>(commandPrefix);
    command.add(jdk.getToolPath("java").toString());
    command.addAll(options);
    if (agentEnabled) {
      command.add("-javaagent:" + BuildPaths.getAgentJar() + "=" + ForkedProcess.RULES_FILE_NAME);
    }
    if (!classPath.isEmpty()) {
      command.add("-cp");
      command.add(joinClassPath());
    }
    command.addAll(launchTarget);
    command.addAll(arguments);
    return command;
  }
}
