package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import org.jspecify.annotations.Nullable;

/** Selects the hook for the version of Jetty whose {@code Server} class is woven. */
public record JettyRootHook(Hook<Object> delegate) implements Hook<Object> {
  public JettyRootHook(HookContext context) {
    this(createDelegate(context));
  }

  @Override
  public @Nullable Object onEnter(Invocation invocation) throws Throwable {
    return delegate.onEnter(invocation);
  }

  @Override
  public void onExit(Invocation invocation, Object state) throws Throwable {
    delegate.onExit(invocation, state);
  }

  @SuppressWarnings("unchecked") // onExit receives the state that the same hook's onEnter returned.
  private static Hook<Object> createDelegate(HookContext context) {
    Hook<?> hook =
        context.getMethodType().parameterCount() == 1
            ? new Jetty9HandlerHook(context)
            : new JettyHandlerHook(context);
    return (Hook<Object>) hook;
  }
}
