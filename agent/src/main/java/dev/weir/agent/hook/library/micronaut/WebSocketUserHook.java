package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.model.DecisionStage;
import io.micronaut.core.execution.ExecutionFlow;
import io.micronaut.core.propagation.PropagatedContext;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides the {@code user} rules of a WebSocket handshake, which runs no route. It wraps the
 * function that Micronaut calls after the filters.
 */
public record WebSocketUserHook(HookContext context) implements Hook<Boolean> {

  @Override
  @SuppressWarnings("unchecked") // The hooked methods' last parameter has this type.
  public @Nullable Boolean onEnter(Invocation invocation) {
    if (!context.getEngine().isStageActive(DecisionStage.USER)
        || !invocation.getReceiver().getClass().getName().endsWith("$WebsocketRequestLifecycle")) {
      return null;
    }
    int index = invocation.getArguments().length - 1;
    MicronautExchange exchange = MicronautExchange.find(invocation.getArgument(0));
    if (exchange != null && invocation.getArgument(index) instanceof BiFunction<?, ?, ?> provider) {
      invocation.replaceArgument(
          index,
          new GuardedProvider(
              context,
              exchange,
              (BiFunction<HttpRequest<?>, PropagatedContext, ExecutionFlow<HttpResponse<?>>>)
                  provider));
    }
    return null;
  }

  private record GuardedProvider(
      HookContext context,
      MicronautExchange exchange,
      BiFunction<HttpRequest<?>, PropagatedContext, ExecutionFlow<HttpResponse<?>>> provider)
      implements BiFunction<HttpRequest<?>, PropagatedContext, ExecutionFlow<HttpResponse<?>>> {
    @Override
    public ExecutionFlow<HttpResponse<?>> apply(
        HttpRequest<?> request, PropagatedContext propagatedContext) {
      StageDecision decision = null;
      try {
        decision = exchange.startUserDecision(request);
      } catch (RuntimeException | LinkageError error) {
        context.reportError(error);
      }
      return decision == null
          ? provider.apply(request, propagatedContext)
          : decision.guardFlow(() -> provider.apply(request, propagatedContext));
    }
  }
}
