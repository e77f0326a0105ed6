package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** Hooks Jetty 12's error response, with which a {@code ContextHandler} handles any exception. */
public record JettyErrorHook(HookContext context) implements Hook<Void> {
  private static final int CAUSE_INDEX = 5;

  private static volatile boolean woven;

  static void weaveOnce(HookContext context) {
    if (!woven) {
      synchronized (JettyErrorHook.class) {
        if (!woven) {
          context.weaveHookPoints(new JettyHandlerModule().getErrorHookPoints());
          woven = true;
        }
      }
    }
  }

  @Override
  public @Nullable Void onEnter(Invocation invocation) {
    if (invocation.getArguments()[CAUSE_INDEX] instanceof Throwable cause
        && InboundLayer.canRefuseInnerCalls(context.getEngine())) {
      JettyHandlerExchange exchange =
          JettyHandlerExchange.find((Request) invocation.getArgument(0));
      if (exchange != null
          && exchange.tryReplaceFailure(
              cause, (Response) invocation.getArgument(1), (Callback) invocation.getArgument(2))) {
        invocation.setResult(null);
      }
    }
    return null;
  }
}
