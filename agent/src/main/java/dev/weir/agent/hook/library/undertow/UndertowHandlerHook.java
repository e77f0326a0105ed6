package dev.weir.agent.hook.library.undertow;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.handler.HandlerRequest;
import dev.weir.rules.engine.Engine;
import io.undertow.server.HttpServerExchange;
import org.jspecify.annotations.Nullable;

/**
 * Hooks Undertow's own handlers: each call of a root handler, the upgrade to HTTP/2, and the
 * authentication. It does nothing in Quarkus's fork of those classes, which runs on Vert.x, and so
 * it links with no type that the fork lacks.
 */
public final class UndertowHandlerHook implements Hook<Void> {
  private final Engine engine;
  private final @Nullable UndertowHandlerWrapper wrapper;
  private final String wovenClassName;

  public UndertowHandlerHook(HookContext context) {
    engine = context.getEngine();
    wrapper = hasOwnConnections() ? new UndertowHandlerWrapper(context) : null;
    wovenClassName = context.getDeclaringClass().getSimpleName();
  }

  @Override
  public @Nullable Void onEnter(Invocation invocation) throws ReflectiveOperationException {
    if (wrapper != null && HandlerRequest.isRequired(engine)) {
      switch (wovenClassName) {
        case "Connectors" -> wrapper.wrapRootHandler(invocation);
        case "Http2UpgradeHandler" -> wrapper.wrapUpgradeTarget(invocation);
        default -> wrapper.wrapAuthenticatedHandler(invocation);
      }
    }
    return null;
  }

  private static boolean hasOwnConnections() {
    try {
      return HttpServerExchange.class
          .getMethod("getConnection")
          .getReturnType()
          .getSimpleName()
          .equals("ServerConnection");
    } catch (NoSuchMethodException inQuarkus) {
      return false;
    }
  }
}
