package dev.weir.agent.hook.handler;

import dev.weir.agent.hook.handler.HandlerRoutes.Route;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Engine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reports the requests that were left to a servlet container, and that a handler responded to
 * first. Such a handler wraps the container's context, or has a shorter prefix.
 */
public final class InterceptedResponses {
  private final RouteTable routes;

  private InterceptedResponses(RouteTable routes) {
    this.routes = routes;
  }

  /**
   * Returns null if no handler can intercept a request, or if an inner layer is not a servlet
   * container, since only that marks the requests which reach it.
   */
  static @Nullable InterceptedResponses of(List<Route> routes) {
    boolean hasServlets = false;
    boolean canIntercept = false;
    for (Route route : routes) {
      if (route.destination() == Destination.FRAMEWORK) {
        return null;
      }
      hasServlets |= route.isInnerLayer();
      canIntercept |= route.destination() != Destination.SERVLETS;
    }
    return hasServlets && canIntercept ? new InterceptedResponses(new RouteTable(routes)) : null;
  }

  /**
   * Reports a gap if a rule can match {@code request}, which no layer has decided. Redirects and
   * errors are exempt, because a container sends its own before its hook, and so is a preflight.
   */
  public void reportResponse(Engine engine, Call request, int status) {
    if ((status / 100 != 2 && status != 304) || "OPTIONS".equals(request.getHttpMethod())) {
      return;
    }
    Route route = routes.findRoute(String.valueOf(request.getPath()));
    // HandlerRoutes reports the gaps under a prefix that a handler shares.
    if ((route == null || route.isInnerLayer())
        && engine.canMatchInboundRule(HandlerRequest.withUnreadBody(request))) {
      UnguardedHandlers.reportGap(
          "Inbound rules miss requests that a handler responds to before they reach the servlet container at "
              + (route == null ? "" : route.prefix())
              + "/. Give that handler a path of its own, or exclude its paths from the rules.");
    }
  }
}
