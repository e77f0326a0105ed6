package dev.weir.agent.hook.library.helidon;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import io.helidon.http.http2.Http2Stream;
import io.helidon.http.http2.Http2StreamState;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Ends an HTTP/2 request whose client has left, if its handler waits for the body or is writing the
 * response. Helidon may never wake such a handler, which would then hold its permits forever.
 */
final class Http2StreamMonitor {
  private static final FieldReader STREAM = new FieldReader("stream");
  private static final Map<Object, Http2StreamMonitor> BY_STREAM = new ConcurrentHashMap<>();

  /** A request's thread may start after its connection has ended. */
  private static final Set<Object> CLOSED_CONNECTIONS =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private final Object stream;
  private final InboundResponse events;
  private volatile boolean disconnected;
  private volatile boolean committed;
  private volatile boolean awaitingBody;

  private Http2StreamMonitor(Object stream, InboundResponse events) {
    this.stream = stream;
    this.events = events;
  }

  /** Monitors the stream of {@code response} until {@link #close}. */
  static Http2StreamMonitor open(
      HookContext context, Object connection, Object response, InboundResponse events) {
    Http2Stream stream = (Http2Stream) requireNonNull(STREAM.getValue(response, context));
    Http2StreamMonitor monitor = new Http2StreamMonitor(stream, events);
    BY_STREAM.put(stream, monitor);
    if (stream.streamState() == Http2StreamState.CLOSED
        || CLOSED_CONNECTIONS.contains(connection)) {
      monitor.onDisconnect();
    }
    return monitor;
  }

  static @Nullable Http2StreamMonitor find(Object stream) {
    return BY_STREAM.get(stream);
  }

  static void markConnectionClosed(Object connection) {
    CLOSED_CONNECTIONS.add(connection);
  }

  void close() {
    BY_STREAM.remove(stream);
  }

  void onDisconnect() {
    events.onClientLeft();
    disconnected = true;
    endIfAbandoned();
  }

  void onCommit() {
    committed = true;
    endIfAbandoned();
  }

  void setAwaitingBody(boolean awaiting) {
    awaitingBody = awaiting;
    endIfAbandoned();
  }

  private void endIfAbandoned() {
    if (disconnected && (committed || awaitingBody)) {
      events.onEnd();
    }
  }
}
