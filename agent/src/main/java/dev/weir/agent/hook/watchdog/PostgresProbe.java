package dev.weir.agent.hook.watchdog;

import dev.weir.agent.hook.HookExecutors;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Tests whether a PostgreSQL server responds at all, so that a hung server is known by the time a
 * statement times out. Other databases are not probed: MySQL blocks a host after too many
 * connections that end before their login.
 */
final class PostgresProbe {
  private static final long MIN_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final int SOCKET_TIMEOUT_MILLIS = 10_000;

  /**
   * A GSSENCRequest, which a server answers with one byte. Unlike an SSLRequest, it is not logged.
   */
  private static final byte[] REQUEST = ByteBuffer.allocate(8).putInt(8).putInt(80_877_104).array();

  private static final Map<SocketAddress, PostgresProbe> LATEST_BY_SERVER =
      new ConcurrentHashMap<>();

  private final long startNanos;
  private volatile boolean ended;

  private PostgresProbe(long startNanos) {
    this.startNanos = startNanos;
  }

  /**
   * Returns for how long {@code server} has left the current probe unanswered. Starts a probe if
   * none is recent. Only the sweeper's thread may call this.
   */
  static long pollSilenceNanos(SocketAddress server, long nowNanos) {
    LATEST_BY_SERVER
        .values()
        .removeIf(probe -> probe.ended && nowNanos - probe.startNanos >= MIN_INTERVAL_NANOS);
    PostgresProbe latest = LATEST_BY_SERVER.get(server);
    if (latest != null) {
      return latest.ended ? 0 : nowNanos - latest.startNanos;
    }
    PostgresProbe probe = new PostgresProbe(nowNanos);
    HookExecutors.WORKERS.execute(() -> probe.sendRequest(server));
    LATEST_BY_SERVER.put(server, probe);
    return 0;
  }

  private void sendRequest(SocketAddress server) {
    try (Socket socket = new Socket()) {
      socket.connect(server, SOCKET_TIMEOUT_MILLIS);
      socket.setSoTimeout(SOCKET_TIMEOUT_MILLIS);
      socket.getOutputStream().write(REQUEST);
      int unused = socket.getInputStream().read();
    } catch (IOException e) {
      // A refusal is a response too. After a timeout, the next probe starts again.
    } finally {
      ended = true;
    }
  }
}
