package dev.weir.agent.hook.library.jdkserver;

import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.handler.HandlerRequest;
import dev.weir.agent.hook.handler.HandlerRequest.HandlerRun;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.DecisionStage;
import java.util.ListIterator;
import org.jspecify.annotations.Nullable;

/**
 * Hooks each step of a request's two filter chains: that of the application's filters, and then
 * that of the authenticator, which ends at the handler.
 */
public record JdkChainHook(HookContext context) implements Hook<JdkChainHook.Dispatch> {
  private static final FieldReader FILTERS = new FieldReader("iter");
  private static final FieldReader HANDLER = new FieldReader("handler");

  /** The first step of a request, which is in progress. */
  public record Dispatch(JdkExchange exchange, HandlerRun run) {}

  @Override
  public @Nullable Dispatch onEnter(Invocation invocation) {
    Engine engine = context.getEngine();
    if (!HandlerRequest.isRequired(engine)) {
      return null;
    }
    Object chain = invocation.getReceiver();
    ListIterator<?> filters = (ListIterator<?>) requireNonNull(FILTERS.getValue(chain, context));
    Object handler = HANDLER.getValue(chain, context);
    HttpExchange exchange = (HttpExchange) invocation.getArgument(0);
    if (handler != null
        && handler
            .getClass()
            .getName()
            .equals("sun.net.httpserver.ServerImpl$Exchange$LinkHandler")) {
      return !filters.hasPrevious()
              && JdkContexts.tryGuardContext(exchange.getHttpContext(), context)
          ? guardRequest(invocation, exchange)
          : null;
    }
    if (!filters.hasNext()
        && engine.isStageActive(DecisionStage.USER)
        && exchange.getHttpContext().getHandler().equals(handler)) {
      JdkExchange guarded = JdkExchange.findByHeaders(exchange.getResponseHeaders());
      if (guarded != null && guarded.tryRefuseUser(exchange)) {
        invocation.setResult(null);
      }
    }
    return null;
  }

  @Override
  public void onExit(Invocation invocation, Dispatch dispatch) {
    try {
      Throwable thrown = invocation.getThrown();
      if (thrown != null && dispatch.exchange.tryReplaceFailure(thrown)) {
        invocation.setResult(null);
      }
    } finally {
      dispatch.run.end();
    }
  }

  private @Nullable Dispatch guardRequest(Invocation invocation, HttpExchange exchange) {
    JdkExchange guarded = JdkExchange.start(context, exchange);
    if (guarded.tryRefuseRequest()) {
      invocation.setResult(null);
      return null;
    }
    return new Dispatch(guarded, guarded.startHandler());
  }
}
