package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.RequestScope;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Passes the request's scope to a controller's publisher, through Reactor's context. */
public record RoutePublisherHook(HookContext context) implements Hook<RequestScope> {

  @Override
  public @Nullable RequestScope onEnter(Invocation invocation) {
    return InboundLayer.isScopeRequired(context.getEngine()) ? RequestScope.findCurrent() : null;
  }

  @Override
  public void onExit(Invocation invocation, RequestScope scope) {
    if (invocation.getResult() instanceof Mono<?> mono) {
      invocation.setResult(mono.contextWrite(values -> values.put(RequestScope.class, scope)));
    } else if (invocation.getResult() instanceof Flux<?> flux) {
      invocation.setResult(flux.contextWrite(values -> values.put(RequestScope.class, scope)));
    }
  }
}
