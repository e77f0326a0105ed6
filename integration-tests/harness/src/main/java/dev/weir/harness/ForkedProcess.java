package dev.weir.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.jspecify.annotations.Nullable;

/** A child process. It is killed on {@link #close}, or else when the test JVM exits. */
public final class ForkedProcess implements AutoCloseable {
  static final String RULES_FILE_NAME = "rules.yaml";

  /** Long enough for a heavily loaded machine. */
  public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(90);

  private static final Pattern PORT_LINE = Pattern.compile("(?m)^port (\\d+)\\R");
  private static final Pattern RELOADED_LINE = Pattern.compile("\\[weir] INFO Reloaded ");
  private static final Pattern DASHBOARD_LINE =
      Pattern.compile("Dashboard at http://\\S+:(\\d+)/ ");

  private final Path workingDirectory;
  private final Process process;
  private final Thread shutdownHook = new Thread(this::kill);
  private @Nullable TestHttpClient httpClient;

  /**
   * Starts a process. Its output goes to the files {@code stdout} and {@code stderr} in {@code
   * workingDirectory}.
   */
  public ForkedProcess(ProcessBuilder builder, Path workingDirectory) {
    this.workingDirectory = workingDirectory;
    builder.directory(workingDirectory.toFile());
    builder.redirectOutput(workingDirectory.resolve("stdout").toFile());
    builder.redirectError(workingDirectory.resolve("stderr").toFile());
    process = UncheckedIo.call(builder::start);
    Runtime.getRuntime().addShutdownHook(shutdownHook);
  }

  /** Waits for the fixture to print the line {@code port N}, and returns N. */
  public int getPort() {
    return Integer.parseInt(awaitStdout(PORT_LINE).group(1));
  }

  /** Returns a client for {@link #getPort}. */
  public synchronized TestHttpClient getHttpClient() {
    if (httpClient == null) {
      httpClient = new TestHttpClient(getPort());
    }
    return httpClient;
  }

  /** Waits until the agent has logged its admin port, which opens after the application starts. */
  public int awaitAdminPort() {
    waitUntil("the admin server", () -> DASHBOARD_LINE.matcher(getStderr()).find());
    List<MatchResult> lines = DASHBOARD_LINE.matcher(getStderr()).results().toList();
    return Integer.parseInt(lines.get(lines.size() - 1).group(1));
  }

  /**
   * Returns the sum of a metric's series. The rules must have an {@code admin} section.
   *
   * @throws AssertionError if the agent exports no series named {@code name}
   */
  public long readMetric(String name) {
    String metrics = new TestHttpClient(awaitAdminPort()).get("/metrics").body();
    return metrics
        .lines()
        .filter(line -> line.startsWith(name + " ") || line.startsWith(name + "{"))
        .map(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .reduce(Long::sum)
        .orElseThrow(() -> new AssertionError("No metric " + name + " in:\n" + metrics));
  }

  /** Replaces the rules file, and waits until the agent has reloaded it. */
  public void reloadRules(String yaml) {
    long previousReloadCount = RELOADED_LINE.matcher(getStderr()).results().count();
    saveRules(yaml);
    waitUntil(
        "a reload",
        () -> RELOADED_LINE.matcher(getStderr()).results().count() > previousReloadCount);
  }

  /** Replaces the rules file atomically, without waiting for the reload. */
  public void saveRules(String yaml) {
    Path temporaryFile =
        UncheckedIo.call(
            () -> Files.writeString(workingDirectory.resolve(RULES_FILE_NAME + ".tmp"), yaml));
    UncheckedIo.call(() ->
        Files.move(
            temporaryFile,
            workingDirectory.resolve(RULES_FILE_NAME),
            StandardCopyOption.ATOMIC_MOVE));
  }

  public void writeStdinLine(String line) {
    new PrintStream(process.getOutputStream(), true, UTF_8).println(line);
  }

  public MatchResult awaitStdout(Pattern pattern) {
    waitUntil(pattern + " on stdout", () -> pattern.matcher(getStdout()).find());
    return pattern.matcher(getStdout()).results().findFirst().orElseThrow();
  }

  public void awaitStderr(String text) {
    waitUntil(text + " on stderr", () -> getStderr().contains(text));
  }

  /** Waits for the process to exit, and returns its exit status. */
  public int awaitExit() {
    return awaitExit(DEFAULT_TIMEOUT);
  }

  public int awaitExit(Duration timeout) {
    if (!UncheckedIo.call(() -> process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS))) {
      throw new AssertionError("Process is still running after " + timeout + this);
    }
    return process.exitValue();
  }

  public String getStdout() {
    return readFile("stdout");
  }

  public String getStderr() {
    return readFile("stderr");
  }

  public Path getWorkingDirectory() {
    return workingDirectory;
  }

  public long getPid() {
    return process.pid();
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(shutdownHook);
  }

  @Override
  public String toString() {
    return "\nProcess in "
        + workingDirectory
        + "\n--- stdout\n"
        + getStdout()
        + "--- stderr\n"
        + getStderr();
  }

  private void waitUntil(String description, BooleanSupplier condition) {
    try {
      Awaitility.await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(20))
          .atMost(DEFAULT_TIMEOUT)
          .until(() -> !process.isAlive() || condition.getAsBoolean());
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          "Timed out after " + DEFAULT_TIMEOUT + " waiting for " + description + this, e);
    }
    if (!condition.getAsBoolean()) {
      throw new AssertionError("Process exited before " + description + this);
    }
  }

  private void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }

  private String readFile(String name) {
    return new String(
        UncheckedIo.call(() -> Files.readAllBytes(workingDirectory.resolve(name))), UTF_8);
  }
}
