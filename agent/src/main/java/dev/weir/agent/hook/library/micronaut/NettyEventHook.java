package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.server.netty.handler.OutboundAccess;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Passes the events of Micronaut's Netty server to the request's exchange. */
public record NettyEventHook(HookContext context, Event event) implements Hook<Boolean> {
  private static final FieldReader OUTBOUND_ACCESS = new FieldReader("outboundAccess");
  private static final FieldReader HTTP1_REQUEST = new FieldReader("attachment");
  private static final FieldReader HTTP2_REQUEST = new FieldReader("attachment");

  /** True before Micronaut 4.7, where a streamed response causes no {@link Event#COMMIT}. */
  private static final boolean SKIPS_COMMIT_FOR_STREAMS =
      Stream.of(OutboundAccess.class.getMethods())
          .anyMatch(method -> method.getName().equals("writeStreamed"));

  /** What a call of the hooked method means. */
  public enum Event {
    HANDLER_END,
    COMMIT,
    END,
    UPLOAD_FAILURE,
    STREAM_RESET
  }

  public NettyEventHook(HookContext context) {
    this(
        context,
        switch (context.getMethodName()) {
          case "writeResponse" -> Event.HANDLER_END;
          case "closeConnectionIfError" -> Event.COMMIT;
          case "responseWritten" -> Event.END;
          case "handleUpstreamError" -> Event.UPLOAD_FAILURE;
          default -> Event.STREAM_RESET;
        });
  }

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    MicronautExchange exchange = MicronautExchange.find(findRequest(invocation));
    NettyTransport transport = exchange == null ? null : exchange.getTransport();
    if (exchange == null || transport == null) {
      return null;
    }
    switch (event) {
      case HANDLER_END -> {
        if (SKIPS_COMMIT_FOR_STREAMS
            && invocation.getArguments()[2] instanceof HttpResponse<?> response) {
          exchange.onCommit(response);
        }
        transport.onHandlerEnd();
      }
      case COMMIT -> exchange.onCommit((HttpResponse<?>) invocation.getArgument(0));
      case UPLOAD_FAILURE -> exchange.getLayer().getRequest().getResponse().onClientLeft();
      case END, STREAM_RESET -> transport.onClose();
    }
    return null;
  }

  private @Nullable Object findRequest(Invocation invocation) {
    return switch (event) {
      case HANDLER_END, COMMIT -> invocation.getArguments()[1];
      case END -> invocation.getArguments()[0];
      case UPLOAD_FAILURE ->
          HTTP1_REQUEST.getValue(
              OUTBOUND_ACCESS.getValue(invocation.getReceiver(), context), context);
      case STREAM_RESET -> HTTP2_REQUEST.getValue(invocation.getReceiver(), context);
    };
  }
}
