package dev.weir.agent.hook.library.vertx;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.HookContext;
import dev.weir.rules.http.GrpcRefusals;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.Route;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.AuthenticationHandler;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Pattern;

/**
 * Tells a request's endpoint from the handlers before it, one of which may still authenticate the
 * user. Vert.x Web does not distinguish them. A wrong guess would charge an authenticated user as
 * anonymous, so a handler counts only if the router's layout leaves no doubt.
 */
final class EndpointDetector {
  private static final GetterChain HANDLERS = new GetterChain("getContextHandlers");
  private static final GetterChain PATH_PATTERN = new GetterChain("getPattern");
  private static final GetterChain PARENT_CONTEXT = new GetterChain("parent");

  private final HookContext context;
  private final FieldReader routeState = new FieldReader("state");
  private final FieldReader startedHandlerCount = new FieldReader("currentRouteNextHandlerIndex");
  private final FieldReader currentRouter = new FieldReader("currentRouter");
  private final Set<Object> excludedRoutes =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private final boolean isQuarkus;

  EndpointDetector(HookContext context) {
    this.context = context;
    ClassLoader loader = context.getDeclaringClass().getClassLoader();
    isQuarkus = loader.getResource("io/quarkus/vertx/http/runtime/VertxHttpRecorder.class") != null;
  }

  /** Returns true if {@code routing} is about to run a handler that no other is meant to follow. */
  boolean isAtEndpoint(RoutingContext routing) {
    Route route = routing.currentRoute();
    List<?> handlers = getHandlers(route);
    if (route.getSubRouter() != null
        || !Integer.valueOf(handlers.size())
            .equals(startedHandlerCount.getValue(routing, context))) {
      return false;
    }
    Object handler = handlers.get(handlers.size() - 1);
    if (isQuarkus) {
      // After proactive authentication, an anonymous request has a user too.
      if (routing.user() == null) {
        return false;
      }
      String className = handler.getClass().getName();
      if (className.startsWith("io.quarkus.grpc.runtime.GrpcServerRecorder")) {
        return isGrpcCall(routing.request());
      }
      // The hooks of JAX-RS and servlets know the user that a filter sets.
      if (className.contains(".resteasy.")
          || className.contains(".undertow.")
          || (route.getPath() == null && !route.isRegexPath())) {
        return false;
      }
    }
    return !(handler instanceof AuthenticationHandler)
        && !hasLaterRoute(routing, route)
        && !excludedRoutes.contains(route);
  }

  /** Records that {@code route} is no endpoint, because a request was authenticated after it. */
  void excludeRoute(Object route) {
    excludedRoutes.add(route);
  }

  /** Any route can follow a wildcard, but only one with the same path follows an exact path. */
  private boolean hasLaterRoute(RoutingContext routing, Route route) {
    boolean exact = hasExactPath(route);
    List<Route> routes =
        ((Router) requireNonNull(currentRouter.getValue(routing, context))).getRoutes();
    for (int i = routes.indexOf(route) + 1; i < routes.size(); i++) {
      Route later = routes.get(i);
      if ((exact ? route.getPath().equals(later.getPath()) : canMatchPath(later, routing))
          && acceptsMethod(later, routing.request().method())
          && !getHandlers(later).isEmpty()) {
        return true;
      }
    }
    return !exact
        && PARENT_CONTEXT.getValue(routing) instanceof RoutingContext parent
        && hasLaterRoute(parent, parent.currentRoute());
  }

  /** Errs towards true. The router's own matching would overwrite the request's parameters. */
  private boolean canMatchPath(Route route, RoutingContext routing) {
    String mountPoint = stripTrailingSlash(Objects.requireNonNullElse(routing.mountPoint(), ""));
    String path = routing.normalizedPath();
    String rawPath = routing.request().path();
    return canMatchPath(route, mountPoint, path)
        || (rawPath != null && !rawPath.equals(path) && canMatchPath(route, mountPoint, rawPath));
  }

  private boolean canMatchPath(Route route, String mountPoint, String path) {
    if (!path.startsWith(mountPoint)) {
      return false;
    }
    String relativePath = path.substring(mountPoint.length());
    if (PATH_PATTERN.getValue(routeState.getValue(route, context)) instanceof Pattern pattern) {
      return pattern.matcher(relativePath).matches();
    }
    if (route.getPath() == null) {
      return true;
    }
    String routePath = stripTrailingSlash(route.getPath());
    return route.isExactPath()
        ? stripTrailingSlash(relativePath).equals(routePath)
        : relativePath.startsWith(routePath);
  }

  private List<?> getHandlers(Route route) {
    return HANDLERS.getValue(routeState.getValue(route, context)) instanceof List<?> handlers
        ? handlers
        : List.of();
  }

  private static boolean acceptsMethod(Route route, HttpMethod method) {
    Set<HttpMethod> methods = route.methods();
    return methods == null || methods.isEmpty() || methods.contains(method);
  }

  private static boolean hasExactPath(Route route) {
    return route.getPath() != null && route.isExactPath();
  }

  /** Quarkus's gRPC route passes any other request on. */
  private static boolean isGrpcCall(HttpServerRequest request) {
    return request.version() == HttpVersion.HTTP_2
        && GrpcRefusals.isGrpcContentType(request.getHeader("Content-Type"));
  }

  private static String stripTrailingSlash(String path) {
    return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }
}
