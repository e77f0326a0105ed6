package dev.weir.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.BuildPaths;
import dev.weir.harness.ForkedProcess;
import dev.weir.testing.redis.ProcessSignals;
import dev.weir.testing.redis.RedisServer;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A PostgreSQL server in a temporary directory. It runs as {@code nobody} if the tests are root.
 */
final class PostgresServer implements DatabaseServer {
  static final String DRIVER_COORDINATES = "org.postgresql:postgresql:42.7.15";

  private final Path binDirectory = findBinDirectory();

  /** Not under the build directory, to which {@code nobody} may have no access. */
  private final Path directory = Files.createTempDirectory("weir-postgres");

  private final int port = RedisServer.findFreePort();
  private ForkedProcess process;

  PostgresServer() throws IOException {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    runTool("initdb", "--pgdata=data", "--username=shop", "--auth=trust", "--no-sync");
    process = startServer();
  }

  @Override
  public int getPort() {
    return port;
  }

  @Override
  public String createDatabase(String name, int urlPort) {
    runTool("createdb", "--host=127.0.0.1", "--port=" + port, "--username=shop", name);
    return "jdbc:postgresql://127.0.0.1:%d/%s?user=shop&password=%s"
        .formatted(urlPort, name, PASSWORD);
  }

  @Override
  public String getSleepQuery(int millis) {
    return "SELECT pg_sleep(" + millis / 1000.0 + ")";
  }

  @Override
  public String getSessionIdQuery() {
    return "SELECT pg_backend_pid()";
  }

  String getLog() {
    return process.getStderr();
  }

  /** Sends {@code signal} to the server, and then to each of its sessions. */
  void signalAllProcesses(String signal) {
    ProcessSignals.sendSignal(signal, process.getPid());
    ProcessHandle.of(process.getPid()).stream()
        .flatMap(ProcessHandle::children)
        .forEach(child -> ProcessSignals.sendSignal(signal, child.pid()));
  }

  /** Performs a fast shutdown, which ends every session. */
  void stop() {
    ProcessSignals.sendSignal("INT", process.getPid());
    process.awaitExit();
    process.close();
  }

  void restart() {
    process = startServer();
  }

  @Override
  public void close() {
    process.close();
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ForkedProcess startServer() {
    ForkedProcess server =
        startTool(
            "postgres",
            "-Ddata",
            "--port=" + port,
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--shared_memory_type=mmap",
            "--dynamic_shared_memory_type=mmap",
            "--max_connections=300",
            "--fsync=off");
    server.awaitStderr("ready to accept connections");
    return server;
  }

  private void runTool(String name, String... arguments) {
    try (ForkedProcess tool = startTool(name, arguments)) {
      assertThat(tool.awaitExit()).as("%s", tool).isZero();
    }
  }

  private ForkedProcess startTool(String name, String... arguments) {
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    command.addAll(List.of("sh", "-c", "cd \"$0\" && exec \"$@\"", directory.toString()));
    command.add(binDirectory.resolve(name).toString());
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("LC_ALL", "C");
    return new ForkedProcess(builder, BuildPaths.createTempDirectory(name));
  }

  /** Debian keeps the server's programs off the PATH. */
  private static Path findBinDirectory() {
    Stream<Path> debianDirectories =
        Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
            .flatMap(Arrays::stream)
            .map(version -> version.toPath().resolve("bin"));
    return Stream.concat(
            debianDirectories, Stream.of(System.getenv("PATH").split(":")).map(Path::of))
        .filter(candidate -> Files.isExecutable(candidate.resolve("initdb")))
        .findFirst()
        .orElseThrow(
            () -> new AssertionError("This test needs PostgreSQL: run scripts/test --all"));
  }
}
