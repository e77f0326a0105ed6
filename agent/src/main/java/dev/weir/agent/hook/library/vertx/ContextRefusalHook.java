package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import org.jspecify.annotations.Nullable;

/**
 * Responds to a refusal that a request's handler or callback has thrown into Vert.x, which would
 * log it and leave the request without a response.
 */
public record ContextRefusalHook(HookContext context) implements Hook<Void> {

  @Override
  public @Nullable Void onEnter(Invocation invocation) {
    VertxExchange exchange = ExchangeStore.findCurrentExchange();
    if (exchange != null
        && invocation.getArguments()[0] instanceof Throwable thrown
        && exchange.trySendRefusal(thrown)) {
      invocation.setResult(null);
    }
    return null;
  }
}
