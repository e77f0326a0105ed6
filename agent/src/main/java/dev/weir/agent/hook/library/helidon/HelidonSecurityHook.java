package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import org.jspecify.annotations.Nullable;

/** Decides the rules that use {@code user} once a security handler has let the request pass. */
public record HelidonSecurityHook(HookContext context) implements Hook<HelidonExchange> {

  @Override
  public @Nullable HelidonExchange onEnter(Invocation invocation) {
    return context.getEngine().isStageActive(DecisionStage.USER)
        ? HelidonExchange.findCurrent()
        : null;
  }

  /** One hooked method returns whether the request has passed. The other calls {@code next}. */
  @Override
  public void onExit(Invocation invocation, HelidonExchange exchange) {
    int responseIndex = invocation.getArguments().length - 1;
    if (invocation.getThrown() != null
        || !(invocation.getArgument(responseIndex) instanceof RoutingResponse response)) {
      return;
    }
    Boolean result = (Boolean) invocation.getResult();
    if (result == null ? !response.isNexted() : !result) {
      return;
    }
    exchange.onAuthenticatorEnd();
    SyntheticResponse refusal = exchange.decideUserStageIfReady();
    if (refusal != null) {
      HelidonRefusalWriter.writeRefusal(
          refusal,
          (ServerRequest) invocation.getArgument(responseIndex - 1),
          response,
          invocation,
          result == null ? null : Boolean.FALSE);
    }
  }
}
