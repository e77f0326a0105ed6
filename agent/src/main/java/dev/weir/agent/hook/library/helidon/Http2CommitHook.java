package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import io.helidon.http.http2.Http2Headers;
import org.jspecify.annotations.Nullable;

/** Runs as Helidon writes the headers of an HTTP/2 response. */
public record Http2CommitHook(HookContext context) implements Hook<Boolean> {

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    Http2Headers headers = (Http2Headers) invocation.getArgument(0);
    HelidonExchange exchange = HelidonExchange.findByResponseHeaders(headers.httpHeaders());
    if (exchange != null) {
      exchange.onCommit(headers.status() == null ? 200 : headers.status().code());
    }
    return null;
  }
}
