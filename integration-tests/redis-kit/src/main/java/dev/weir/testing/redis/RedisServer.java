package dev.weir.testing.redis;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code redis-server} or {@code valkey-server} from PATH, on a free loopback port and without
 * persistence.
 */
public final class RedisServer implements AutoCloseable {
  /** The line of configuration that gives a server a TLS port; see {@link #getClientPort}. */
  static final String TLS_REPLICATION = "tls-replication yes";

  private final String host;
  private final int port;
  private final int clientPort;
  private final Path directory;
  private final List<String> flags;
  private final Thread shutdownHook = new Thread(this::kill);
  private volatile @Nullable Process process;

  RedisServer(List<String> flags, String... config) {
    this("127.0.0.1", findFreePort(), flags, config);
  }

  private RedisServer(String host, int port, List<String> flags, String... config) {
    this.host = host;
    this.port = port;
    this.clientPort = List.of(config).contains(TLS_REPLICATION) ? findFreePort() : port;
    this.flags = flags;
    try {
      directory = Files.createTempDirectory("weir-redis");
      List<String> lines = new ArrayList<>(List.of("port " + port, "bind " + host, "save \"\""));
      if (clientPort != port) {
        lines.add("tls-port " + clientPort);
      }
      lines.addAll(List.of(config));
      Files.write(directory.resolve("redis.conf"), lines);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Runtime.getRuntime().addShutdownHook(shutdownHook);
  }

  /** Starts a server with extra lines of configuration, such as {@code "maxmemory 1mb"}. */
  public static RedisServer start(String... config) {
    return createStopped(config).restart();
  }

  /** Starts a server on a loopback address such as 127.0.0.2, so that several can share a port. */
  public static RedisServer startAt(String loopbackAddress, int port, String... config) {
    return new RedisServer(loopbackAddress, port, List.of(), config).restart();
  }

  /** Allocates a port, on which nothing listens until {@link #restart}. */
  public static RedisServer createStopped(String... config) {
    return new RedisServer(List.of(), config);
  }

  /**
   * Returns a port below the ephemeral range, so that no client socket takes it while the server is
   * stopped.
   */
  public static int findFreePort() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
      if (PortReservations.tryReserve(port)
          && isPortFree(port)
          && isPortFree(port + 10_000)) { // The Cluster bus port.
        return port;
      }
    }
  }

  public int getPort() {
    return port;
  }

  /**
   * Returns the port for clients and other nodes: a TLS port if the server has a {@link
   * SelfSignedCertificate#createNodeConfig}, and otherwise {@link #getPort}.
   */
  public int getClientPort() {
    return clientPort;
  }

  public String getUrl() {
    return "redis://" + host + ":" + port;
  }

  /**
   * Runs a command, and returns a String, a Long, a List or null. Strings are ISO-8859-1 in both
   * directions, so they can hold any bytes.
   *
   * @throws UncheckedIOException on an error response or a connection error
   */
  public @Nullable Object execute(String... command) {
    try {
      return RespClient.execute(host, port, List.of(command));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public List<String> findKeys(String pattern) {
    return ((List<?>) requireNonNull(execute("KEYS", pattern)))
        .stream().map(String::valueOf).toList();
  }

  /** Returns one field of INFO, or an empty string if it is absent. */
  public String getInfoField(String field) {
    Matcher line =
        Pattern.compile("(?m)^" + Pattern.quote(field) + ":(.*)$")
            .matcher(String.valueOf(execute("INFO", "ALL")));
    return line.find() ? line.group(1) : "";
  }

  /** Returns how many times {@code command}, in lower case, has run. */
  public long getCommandCount(String command) {
    String stats = getInfoField("cmdstat_" + command);
    return stats.isEmpty()
        ? 0
        : Long.parseLong(stats.substring("calls=".length(), stats.indexOf(',')));
  }

  /** Returns the number of scripts run, including each process's one heartbeat a second. */
  public long getScriptCallCount() {
    return getCommandCount("evalsha") + getCommandCount("eval");
  }

  /**
   * Waits for an agent's first heartbeat. On a loaded machine, earlier calls may exceed the initial
   * connection timeout and fall back.
   */
  public void awaitAgentHeartbeat() {
    ServerAwaiter.waitUntil("an agent is connected to " + port, () -> getCommandCount("zcard") > 0);
  }

  /** Starts the server on the same port with no data, and kills it first if it is running. */
  public RedisServer restart() {
    kill();
    Process serverProcess = startProcess();
    process = serverProcess;
    ServerAwaiter.waitUntil("Redis listens on " + port, () -> isListening(serverProcess));
    return this;
  }

  public void kill() {
    Process serverProcess = process;
    if (serverProcess != null) {
      serverProcess.destroyForcibly().onExit().join();
      process = null;
    }
  }

  /**
   * Sends SIGSTOP: sockets stay open and new connections are accepted, but no command gets a
   * response.
   */
  public void pause() {
    ProcessSignals.sendSignal("STOP", requireNonNull(process).pid());
  }

  public void resume() {
    ProcessSignals.sendSignal("CONT", requireNonNull(process).pid());
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(shutdownHook);
    Arrays.stream(requireNonNull(directory.toFile().listFiles())).forEach(File::delete);
    directory.toFile().delete();
  }

  private Process startProcess() {
    List<String> command =
        new ArrayList<>(List.of(findExecutable(), directory.resolve("redis.conf").toString()));
    command.addAll(flags);
    try {
      return new ProcessBuilder(command)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(directory.resolve("log").toFile())
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean isListening(Process serverProcess) {
    try {
      if (!serverProcess.isAlive()) {
        throw new IllegalStateException(
            "Redis stopped:\n" + Files.readString(directory.resolve("log")));
      }
      new Socket(host, port).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static String findExecutable() {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(Objects.requireNonNullElse(System.getenv("PATH"), ""))
        .flatMap(directory ->
            Stream.of(Path.of(directory, "redis-server"), Path.of(directory, "valkey-server")))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () -> new IllegalStateException("The tests need redis-server or valkey-server on PATH"))
        .toString();
  }

  private static boolean isPortFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
