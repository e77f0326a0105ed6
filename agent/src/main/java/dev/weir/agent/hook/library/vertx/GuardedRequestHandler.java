package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.DecisionStage;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;

/** Decides each request before it reaches {@code applicationHandler}, on the request's context. */
record GuardedRequestHandler(HookContext context, Handler<HttpServerRequest> applicationHandler)
    implements Handler<HttpServerRequest> {

  @Override
  public void handle(HttpServerRequest request) {
    boolean admitted = true;
    try {
      admitted = tryAdmit(request);
    } catch (RuntimeException | LinkageError error) {
      context.reportError(error);
    }
    if (admitted) {
      applicationHandler.handle(request);
    }
  }

  /** Returns false if {@code request} has been refused, or will be handled after a wait. */
  private boolean tryAdmit(HttpServerRequest request) {
    Engine engine = context.getEngine();
    if (!InboundLayer.hasRules(engine) && !InboundLayer.canRefuseInnerCalls(engine)) {
      return true;
    }
    VertxExchange exchange = VertxExchange.startExchange(context, request);
    return !engine.isStageActive(DecisionStage.REQUEST)
        || exchange.tryAdmit(
            DecisionStage.REQUEST,
            exchange.getInboundRequest().getCall(),
            () -> applicationHandler.handle(request));
  }
}
