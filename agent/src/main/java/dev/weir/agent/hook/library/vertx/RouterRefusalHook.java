package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.vertx.ext.web.RoutingContext;
import org.jspecify.annotations.Nullable;

/**
 * Responds to a refusal that none of the application's failure handlers has handled, in place of
 * the router's 500, or the error page of Vert.x Web or Quarkus.
 */
public record RouterRefusalHook(HookContext context) implements Hook<Void> {

  @Override
  public @Nullable Void onEnter(Invocation invocation) {
    boolean isRouter = invocation.getReceiver() instanceof RoutingContext;
    RoutingContext routing =
        (RoutingContext) (isRouter ? invocation.getReceiver() : invocation.getArgument(0));
    Object failure = isRouter ? invocation.getArguments()[1] : routing.failure();
    VertxExchange exchange = RoutedRequests.findExchange(routing);
    if (exchange != null
        && failure instanceof Throwable thrown
        && exchange.trySendRefusal(thrown)) {
      invocation.setResult(null);
    }
    return null;
  }
}
