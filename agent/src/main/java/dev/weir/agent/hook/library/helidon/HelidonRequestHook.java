package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.RequestScope;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.helidon.http.BadRequestException;
import io.helidon.http.RequestException;
import io.helidon.webserver.CloseConnectionException;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import org.jspecify.annotations.Nullable;

/** Runs around Helidon's filters, routing and error handling, on the request's virtual thread. */
public record HelidonRequestHook(HookContext context)
    implements Hook<HelidonRequestHook.ActiveRequest> {

  /**
   * A request whose filters are running.
   *
   * @param exchange null if only the refusals of calls inside the request concern this hook
   */
  public record ActiveRequest(
      @Nullable HelidonExchange exchange, RequestScope.@Nullable Binding scopeBinding) {}

  @Override
  public @Nullable ActiveRequest onEnter(Invocation invocation) {
    Engine engine = context.getEngine();
    if (!InboundLayer.hasRules(engine)) {
      return InboundLayer.canRefuseInnerCalls(engine) ? new ActiveRequest(null, null) : null;
    }
    ServerRequest request = (ServerRequest) invocation.getArgument(1);
    RoutingResponse response = (RoutingResponse) invocation.getArgument(2);
    HelidonExchange exchange = HelidonExchange.open(engine, request, response);
    // The exchange must reach onExit, whatever fails here.
    try {
      if (response.getClass().getName().endsWith(".Http2ServerResponse")) {
        exchange.setStreamMonitor(
            Http2StreamMonitor.open(
                context, invocation.getArgument(0), response, exchange.getEvents()));
      }
      SyntheticResponse refusal =
          engine.isStageActive(DecisionStage.REQUEST) ? exchange.decideRequestStage() : null;
      if (refusal != null) {
        HelidonRefusalWriter.writeRefusal(refusal, request, response, invocation, null);
      }
    } catch (RuntimeException | LinkageError error) {
      context.reportError(error);
    }
    return new ActiveRequest(exchange, exchange.bindScope());
  }

  @Override
  public void onExit(Invocation invocation, ActiveRequest active) {
    HelidonExchange exchange = active.exchange;
    RoutingResponse response = (RoutingResponse) invocation.getArgument(2);
    try {
      Throwable thrown = invocation.getThrown();
      if (thrown != null) {
        // Helidon 4.0 passes an UncheckedIOException to no error handler.
        HelidonRefusalWriter.replaceThrownRefusal(
            context.getEngine(),
            thrown,
            (ServerRequest) invocation.getArgument(1),
            response,
            invocation);
      }
      if (exchange != null && thrown != null && !(thrown instanceof CloseConnectionException)) {
        exchange.onCommit(getErrorStatus(thrown));
      }
    } finally {
      if (active.scopeBinding != null) {
        active.scopeBinding.close();
      }
      if (exchange != null) {
        exchange.close();
      }
    }
  }

  /** Returns the status with which the connection responds to an exception that escapes routing. */
  private static int getErrorStatus(Throwable thrown) {
    if (thrown instanceof RequestException exception) {
      return exception.status().code();
    }
    return thrown instanceof BadRequestException exception ? exception.status().code() : 500;
  }
}
