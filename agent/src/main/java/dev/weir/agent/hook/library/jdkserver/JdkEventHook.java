package dev.weir.agent.hook.library.jdkserver;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import org.jspecify.annotations.Nullable;

/** Reports the commit of a response, and the close of an exchange or of its connection. */
public final class JdkEventHook implements Hook<JdkExchange> {
  private final HookContext context;
  private final boolean isConnectionHook;
  private final boolean isCommitHook;

  public JdkEventHook(HookContext context) {
    this.context = context;
    isConnectionHook = context.getDeclaringClass().getSimpleName().equals("HttpConnection");
    isCommitHook = context.getMethodName().equals("sendResponseHeaders");
  }

  /** Returns the request if it ends with the hooked method, or may. */
  @Override
  public @Nullable JdkExchange onEnter(Invocation invocation) {
    Object receiver = invocation.getReceiver();
    JdkExchange exchange =
        isConnectionHook
            ? JdkExchange.findByConnection(receiver)
            : JdkExchange.findByState(receiver, context);
    if (exchange != null && isCommitHook) {
      exchange.onCommit(getStatus(invocation), getLength(invocation));
    } else if (exchange != null && isConnectionHook) {
      exchange.endRequest();
      return null;
    } else if (exchange != null) {
      exchange.failIfUncommitted();
    }
    return exchange;
  }

  @Override
  public void onExit(Invocation invocation, JdkExchange exchange) {
    if (!isCommitHook
        || invocation.getThrown() != null
        || exchange.isWithoutBody(getStatus(invocation), getLength(invocation))) {
      exchange.endRequest();
    }
  }

  private static int getStatus(Invocation invocation) {
    return (Integer) invocation.getArgument(0);
  }

  private static long getLength(Invocation invocation) {
    return (Long) invocation.getArgument(1);
  }
}
