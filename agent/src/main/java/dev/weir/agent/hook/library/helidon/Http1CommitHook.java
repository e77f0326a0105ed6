package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.helidon.http.Status;
import org.jspecify.annotations.Nullable;

/** Runs as Helidon serialises the status and the headers of an HTTP/1.1 response. */
public record Http1CommitHook(HookContext context) implements Hook<Boolean> {

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    HelidonExchange exchange = HelidonExchange.findByResponseHeaders(invocation.getArgument(0));
    if (exchange != null) {
      exchange.onCommit(
          invocation.getArguments()[1] instanceof Status status ? status.code() : 200);
    }
    return null;
  }
}
