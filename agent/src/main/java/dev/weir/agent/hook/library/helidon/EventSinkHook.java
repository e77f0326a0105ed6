package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.helidon.webserver.http.ServerResponse;
import org.jspecify.annotations.Nullable;

/** Reports the commit of a server-sent event sink, which may write the headers itself. */
public record EventSinkHook(HookContext context) implements Hook<HelidonExchange> {

  @Override
  public @Nullable HelidonExchange onEnter(Invocation invocation) {
    HelidonExchange exchange =
        HelidonExchange.findByResponseHeaders(
            ((ServerResponse) invocation.getReceiver()).headers());
    if (exchange != null) {
      exchange.addQuotaHeaders();
    }
    return exchange;
  }

  @Override
  public void onExit(Invocation invocation, HelidonExchange exchange) {
    if (invocation.getThrown() == null) {
      exchange.onCommit(((ServerResponse) invocation.getReceiver()).status().code());
    }
  }
}
