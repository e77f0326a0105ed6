package dev.weir.agent.hook.library.helidon;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.helidon.http.http2.Http2Stream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reports a stream that the client resets, and all streams of a connection that ends. */
public record Http2DisconnectHook(HookContext context) implements Hook<Boolean> {
  private static final FieldReader CONNECTION = new FieldReader("ctx");
  private static final FieldReader STREAM_REGISTRY = new FieldReader("streams");
  private static final FieldReader STREAMS_BY_ID = new FieldReader("streams");
  private static final FieldReader STREAM = new FieldReader("stream");

  /** Reports a reset on entry, before it makes the application's read fail. */
  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    if (invocation.getReceiver() instanceof Http2Stream stream) {
      reportDisconnect(stream);
      return null;
    }
    return Boolean.TRUE;
  }

  @Override
  public void onExit(Invocation invocation, Boolean unused) {
    Object connection = invocation.getReceiver();
    Http2StreamMonitor.markConnectionClosed(
        requireNonNull(CONNECTION.getValue(connection, context)));
    if (STREAMS_BY_ID.getValue(STREAM_REGISTRY.getValue(connection, context), context)
        instanceof Map<?, ?> streams) {
      for (Object streamContext : streams.values()) {
        reportDisconnect(requireNonNull(STREAM.getValue(streamContext, context)));
      }
    }
  }

  private static void reportDisconnect(Object stream) {
    Http2StreamMonitor monitor = Http2StreamMonitor.find(stream);
    if (monitor != null) {
      monitor.onDisconnect();
    }
  }
}
