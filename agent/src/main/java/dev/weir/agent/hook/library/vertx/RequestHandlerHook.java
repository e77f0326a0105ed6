package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import org.jspecify.annotations.Nullable;

/**
 * Puts a {@link GuardedRequestHandler} around the handler that a connection calls. Where Vert.x
 * allows, it does so for each request, which covers connections that predate an {@code attach}.
 */
public final class RequestHandlerHook implements Hook<Boolean> {
  private final HookContext context;
  private final String methodName;
  private final FieldReader connectionHandler = new FieldReader("requestHandler");

  public RequestHandlerHook(HookContext context) {
    this.context = context;
    methodName = context.getMethodName();
  }

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) throws ReflectiveOperationException {
    switch (methodName) {
      case "handleBegin" ->
          guardConnection(((HttpServerRequest) invocation.getReceiver()).connection());
      case "dispatch" -> invocation.replaceArgument(0, wrapHandler(invocation.getArguments()[0]));
      default -> {
        return Boolean.TRUE;
      }
    }
    return null;
  }

  @Override
  public void onExit(Invocation invocation, Boolean unused) {
    if (invocation.getThrown() == null) {
      invocation.setResult(wrapHandler(invocation.getResult()));
    }
  }

  /** An HTTP/1 connection reads its handler after {@code handleBegin}. */
  private void guardConnection(Object connection) throws ReflectiveOperationException {
    Object handler = connectionHandler.getValue(connection, context);
    if (!(handler instanceof GuardedRequestHandler)) {
      connection
          .getClass()
          .getMethod("handler", Handler.class)
          .invoke(connection, wrapHandler(handler));
    }
  }

  /** Returns null for a server that has only a WebSocket handler. */
  @SuppressWarnings("unchecked") // The woven class declares Handler<HttpServerRequest>.
  private @Nullable Object wrapHandler(@Nullable Object handler) {
    return handler == null
        ? null
        : new GuardedRequestHandler(context, (Handler<HttpServerRequest>) handler);
  }
}
