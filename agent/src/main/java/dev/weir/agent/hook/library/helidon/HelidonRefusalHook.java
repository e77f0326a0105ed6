package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import org.jspecify.annotations.Nullable;

/** Replaces Helidon's 500 for a refusal that no error handler has handled. */
public record HelidonRefusalHook(HookContext context) implements Hook<Boolean> {

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    if (InboundLayer.canRefuseInnerCalls(context.getEngine())) {
      HelidonRefusalWriter.replaceThrownRefusal(
          context.getEngine(),
          (Throwable) invocation.getArgument(3),
          (ServerRequest) invocation.getArgument(1),
          (RoutingResponse) invocation.getArgument(2),
          invocation);
    }
    return null;
  }
}
