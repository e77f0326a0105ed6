package dev.weir.agent.hook.handler;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells which requests of one server go to its own handlers. The others go to an inner layer, such
 * as a servlet container, which decides them as if there were no hook below it. A path that can
 * lead to both counts as a handler's, and the inner layer then joins the request.
 */
public final class HandlerRoutes {
  static final HandlerRoutes INNER_LAYERS_ONLY =
      new HandlerRoutes(null, Set.of(), false, true, null);
  private static final HandlerRoutes HANDLERS_ONLY =
      new HandlerRoutes(null, Set.of(), true, false, null);

  /** Null unless there are both kinds of route. */
  private final @Nullable RouteTable routes;

  private final Set<String> innerLayerPrefixes;
  private final boolean hasHandlers;
  private final boolean hasInnerLayers;
  private final @Nullable InterceptedResponses interceptedResponses;

  /**
   * The destination of the paths under {@code prefix}.
   *
   * @param prefix empty for the root, and never with a trailing slash
   * @param isRewritten true if a handler may change the path before it is routed
   */
  record Route(String prefix, Destination destination, boolean isRewritten, String className) {
    boolean isInnerLayer() {
      return destination != Destination.HANDLER;
    }

    boolean matchesPath(String path) {
      return prefix.isEmpty()
          || (path.startsWith(prefix)
              && (path.length() == prefix.length() || path.charAt(prefix.length()) == '/'));
    }
  }

  private HandlerRoutes(
      @Nullable RouteTable routes,
      Set<String> innerLayerPrefixes,
      boolean hasHandlers,
      boolean hasInnerLayers,
      @Nullable InterceptedResponses interceptedResponses) {
    this.routes = routes;
    this.innerLayerPrefixes = innerLayerPrefixes;
    this.hasHandlers = hasHandlers;
    this.hasInnerLayers = hasInnerLayers;
    this.interceptedResponses = interceptedResponses;
  }

  static HandlerRoutes of(List<Route> routes) {
    Set<String> innerLayerPrefixes = new HashSet<>();
    Set<String> rewrittenPrefixes = new HashSet<>();
    for (Route route : routes) {
      if (route.isInnerLayer()) {
        innerLayerPrefixes.add(route.prefix);
      }
      if (route.isRewritten) {
        rewrittenPrefixes.add(route.prefix);
      }
    }
    if (innerLayerPrefixes.isEmpty()) {
      return HANDLERS_ONLY;
    }
    List<Route> guardedRoutes = new ArrayList<>();
    boolean hasHandlers = false;
    for (Route route : routes) {
      // The inner layer's rules must match the rewritten path, which the root does not know.
      if (!route.isInnerLayer()
          && rewrittenPrefixes.contains(route.prefix)
          && innerLayerPrefixes.contains(route.prefix)) {
        UnguardedHandlers.reportGap(
            describeGap(
                route, "a servlet container or framework that is behind a rewriting handler"));
      } else {
        guardedRoutes.add(route);
        hasHandlers |= !route.isInnerLayer();
      }
    }
    return new HandlerRoutes(
        hasHandlers ? new RouteTable(guardedRoutes) : null,
        innerLayerPrefixes,
        hasHandlers,
        true,
        InterceptedResponses.of(routes));
  }

  /** Returns false if no request goes to the server's own handlers. */
  public boolean hasHandlers() {
    return hasHandlers;
  }

  public boolean hasInnerLayers() {
    return hasInnerLayers;
  }

  /** Returns null unless the responses to requests that are left to an inner layer need a check. */
  public @Nullable InterceptedResponses getInterceptedResponses() {
    return interceptedResponses;
  }

  /**
   * Returns true if any form of the path leads to the server's own handlers, so that no spelling
   * escapes both layers. If the request reaches an inner layer after all, that joins it.
   *
   * @param isBodyRequired evaluated for a path that leads to both. Only the inner layer can read
   *     the body, so a request whose body a rule needs is left to it.
   */
  public boolean leadsToHandler(HandlerCall call, BooleanSupplier isBodyRequired) {
    if (routes == null) {
      return hasHandlers;
    }
    String unresolvedPath = call.getUnresolvedPath();
    return leadsToHandler(call, routes.findRoute(call.getRawPath()), isBodyRequired)
        || leadsToHandler(call, routes.findRoute(call.getPath()), isBodyRequired)
        || (unresolvedPath != null
            && leadsToHandler(call, routes.findRoute(unresolvedPath), isBodyRequired));
  }

  private boolean leadsToHandler(
      HandlerCall call, @Nullable Route route, BooleanSupplier isBodyRequired) {
    if (route == null || route.isInnerLayer()) {
      return false;
    }
    if (innerLayerPrefixes.contains(route.prefix) && isBodyRequired.getAsBoolean()) {
      UnguardedHandlers.reportGapUnlessInnerLayerIsReached(
          call.getPath(),
          describeGap(
              route,
              "a servlet container or framework, which decides the requests that match a rule with form: or json:"));
      return false;
    }
    return true;
  }

  private static String describeGap(Route route, String innerLayerDescription) {
    return "Inbound rules can miss requests that "
        + route.className
        + " responds to, because it shares the path "
        + route.prefix
        + "/ with "
        + innerLayerDescription
        + ". Give it a path of its own.";
  }
}
