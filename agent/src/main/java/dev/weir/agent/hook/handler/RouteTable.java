package dev.weir.agent.hook.handler;

import dev.weir.agent.hook.handler.HandlerRoutes.Route;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a path's route: the one with the longest prefix, and a handler's among equals. */
final class RouteTable {
  private final Route[] routes;

  RouteTable(List<Route> routes) {
    this.routes =
        routes.stream()
            .sorted(
                Comparator.<Route>comparingInt(route -> -route.prefix().length())
                    .thenComparing(Route::isInnerLayer))
            .toArray(Route[]::new);
  }

  @Nullable Route findRoute(String path) {
    for (Route route : routes) {
      if (route.matchesPath(path)) {
        return route;
      }
    }
    return null;
  }
}
