package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.CapturedInvocation;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.RequestScope;
import io.micronaut.core.execution.ExecutionFlow;
import io.micronaut.core.propagation.PropagatedContext;
import io.micronaut.core.propagation.ThreadPropagatedContextElement;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides a request before Micronaut's filters, including the pre-matching ones. A request with the
 * headers of a WebSocket handshake reaches the filters through a method of its own.
 */
public final class MicronautRequestHook implements Hook<MicronautExchange> {
  private final HookContext context;
  private final boolean isWebSocketHook;

  public MicronautRequestHook(HookContext context) {
    this.context = context;
    isWebSocketHook = context.getMethodName().equals("handle");
  }

  /** Returns the exchange if it must end with the method's flow. */
  @Override
  public @Nullable MicronautExchange onEnter(Invocation invocation) {
    if (CapturedInvocation.takeAttachment() != null
        || !InboundLayer.hasRules(context.getEngine())) {
      return null;
    }
    MicronautExchange exchange =
        MicronautExchange.create(
            context, invocation.getReceiver(), (HttpRequest<?>) invocation.getArgument(0));
    if (exchange.getLayer().isOutermost()) {
      exchange.getLayer().getRequest().enableUserGapReport();
    }
    StageDecision decision = exchange.startRequestDecision();
    RequestScope scope = exchange.createScope();
    if (scope != null || (decision != null && !decision.isAdmitted())) {
      Supplier<ExecutionFlow<HttpResponse<?>>> application =
          createApplicationStep(invocation.capture(context), exchange, scope);
      invocation.setResult(decision == null ? application.get() : decision.guardFlow(application));
    }
    boolean reportsEvents = exchange.getTransport() != null && !isWebSocketHook;
    return exchange.getLayer().isOutermost() && !reportsEvents ? exchange : null;
  }

  @Override
  @SuppressWarnings("unchecked") // The hooked methods declare this type.
  public void onExit(Invocation invocation, MicronautExchange exchange) {
    if (invocation.getResult() instanceof ExecutionFlow<?> flow) {
      invocation.setResult(exchange.endWithFlow((ExecutionFlow<HttpResponse<?>>) flow));
    } else {
      exchange.getLayer().completeWithStatus(500);
      exchange.onEnd();
    }
  }

  private static Supplier<ExecutionFlow<HttpResponse<?>>> createApplicationStep(
      CapturedInvocation invocation, MicronautExchange exchange, @Nullable RequestScope scope) {
    Supplier<ExecutionFlow<HttpResponse<?>>> step =
        () -> StageDecision.invokeForFlow(invocation, exchange);
    return scope == null
        ? step
        : () -> PropagatedContext.getOrEmpty().plus(new ScopeElement(scope)).propagate(step);
  }

  /**
   * Binds the scope wherever Micronaut propagates the request's context, such as to an executor.
   */
  private record ScopeElement(RequestScope scope)
      implements ThreadPropagatedContextElement<RequestScope.Binding> {
    @Override
    public RequestScope.@Nullable Binding updateThreadContext() {
      return scope.hasEnded() ? null : scope.bind();
    }

    @Override
    public void restoreThreadContext(RequestScope.@Nullable Binding binding) {
      if (binding != null) {
        binding.close();
      }
    }
  }
}
