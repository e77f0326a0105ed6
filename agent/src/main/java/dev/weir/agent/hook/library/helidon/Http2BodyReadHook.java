package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Tells a stream's monitor while the application waits for the request's body. */
public record Http2BodyReadHook(HookContext context) implements Hook<Http2StreamMonitor> {
  private static final FieldReader RECEIVED_FRAMES = new FieldReader("inboundData");
  private static final FieldReader BODY_COMPLETE = new FieldReader("wasLastDataFrame");

  @Override
  public @Nullable Http2StreamMonitor onEnter(Invocation invocation) {
    Object stream = invocation.getReceiver();
    Http2StreamMonitor monitor = Http2StreamMonitor.find(stream);
    if (monitor == null
        || !(RECEIVED_FRAMES.getValue(stream, context) instanceof Collection<?> frames)
        || !frames.isEmpty()
        || Boolean.TRUE.equals(BODY_COMPLETE.getValue(stream, context))) {
      return null;
    }
    monitor.setAwaitingBody(true);
    return monitor;
  }

  @Override
  public void onExit(Invocation invocation, Http2StreamMonitor monitor) {
    monitor.setAwaitingBody(false);
  }
}
