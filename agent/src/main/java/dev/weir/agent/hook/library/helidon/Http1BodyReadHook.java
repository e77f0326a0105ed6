package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import org.jspecify.annotations.Nullable;

/** Reports that an HTTP/1.1 client has failed to send the request's body. */
public record Http1BodyReadHook(HookContext context) implements Hook<HelidonExchange> {

  @Override
  public @Nullable HelidonExchange onEnter(Invocation invocation) {
    return HelidonExchange.findCurrent();
  }

  @Override
  public void onExit(Invocation invocation, HelidonExchange exchange) {
    if (invocation.getThrown() != null) {
      exchange.getEvents().onClientLeft();
    }
  }
}
