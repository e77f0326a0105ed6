package dev.weir.agent.hook.library.undertow;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.library.servlet.BodyChannel;
import dev.weir.agent.hook.library.servlet.ServletCall;
import dev.weir.agent.hook.library.servlet.ServletHook;
import io.undertow.server.HttpServerExchange;
import io.undertow.servlet.handlers.ServletRequestContext;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/**
 * Hooks the Undertow handler that starts every servlet's handler chain, whether or not the servlet
 * has filters.
 */
public final class UndertowHook extends ServletHook {
  private final HookContext context;

  public UndertowHook(HookContext context) {
    super(context);
    this.context = context;
  }

  @Override
  public @Nullable Dispatch onEnter(Invocation invocation) throws ReflectiveOperationException {
    ServletRequestContext servletContext =
        getExchange(invocation).getAttachment(ServletRequestContext.ATTACHMENT_KEY);
    return guardRequest(
        invocation, servletContext.getOriginalRequest(), servletContext.getOriginalResponse());
  }

  @Override
  protected void observeResponse(Invocation invocation, InboundResponse events) {
    UndertowResponseObserver.install(getExchange(invocation), events, context);
  }

  @Override
  protected BodyChannel createBodyChannel(Invocation invocation) {
    return new UndertowBodyChannel(getExchange(invocation));
  }

  @Override
  protected ServletCall createCall(Invocation invocation, HttpServletRequest request) {
    return new UndertowCall(request, getExchange(invocation));
  }

  private static HttpServerExchange getExchange(Invocation invocation) {
    return (HttpServerExchange) invocation.getArgument(0);
  }

  private static final class UndertowCall extends ServletCall {
    private final HttpServerExchange exchange;

    UndertowCall(HttpServletRequest request, HttpServerExchange exchange) {
      super(request, getRoutedPath(request));
      this.exchange = exchange;
    }

    @Override
    public @Nullable String getPeerAddress() {
      return UndertowHandlerCall.readPeerAddress(exchange);
    }

    @Override
    protected int getMaxPoolSize() {
      return exchange.getConnection().getWorker().getMXBean().getMaxWorkerPoolSize();
    }
  }
}
