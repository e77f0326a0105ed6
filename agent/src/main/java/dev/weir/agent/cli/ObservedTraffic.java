package dev.weir.agent.cli;

import dev.weir.agent.coverage.DestinationCounts.DestinationCount;
import dev.weir.agent.coverage.RouteCount;
import java.util.List;

/** The fields of {@code coverage} in {@code /status} that {@code init --from} reads. */
record ObservedTraffic(
    List<RouteCount> routes,
    List<DestinationCount> hosts,
    List<DestinationCount> databases,
    List<DestinationCount> unguardedHosts,
    List<DestinationCount> unguardedDatabases) {

  /** Throws if a list or an item is missing from the JSON. */
  ObservedTraffic {
    routes = List.copyOf(routes);
    hosts = List.copyOf(hosts);
    databases = List.copyOf(databases);
    unguardedHosts = List.copyOf(unguardedHosts);
    unguardedDatabases = List.copyOf(unguardedDatabases);
  }
}
