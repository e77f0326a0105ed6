package dev.weir.agent.coverage;

import dev.weir.agent.stats.BackoffSampler;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.EngineListener;
import dev.weir.rules.engine.TrafficObserver;
import dev.weir.rules.match.PathRedactor;
import dev.weir.rules.model.Rule;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Collects the routes that this JVM serves and the destinations that it calls. Calls are sampled,
 * so at a high rate nearly every one only draws a random number.
 */
public final class TrafficMonitor implements TrafficObserver, EngineListener {
  private static final int SAMPLES_PER_BATCH = 64;
  private static final Set<String> LISTED_METHODS =
      Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");

  private final BackoffSampler requestSampler = new BackoffSampler(SAMPLES_PER_BATCH);
  private final BackoffSampler dependencySampler = new BackoffSampler(SAMPLES_PER_BATCH);
  private final RouteTree routes = new RouteTree();
  private final DestinationCounts destinations = new DestinationCounts();
  private final DestinationCounts unguardedDestinations = new DestinationCounts();
  private volatile PathRedactor redactor;

  public TrafficMonitor(List<Rule> rules) {
    redactor = new PathRedactor(rules);
  }

  /** Returns the routes in descending order of calls. */
  public List<RouteCount> listRoutes() {
    return routes.listRoutes();
  }

  /** Returns all destinations, with or without a rule. */
  public DestinationCounts getDestinations() {
    return destinations;
  }

  /** Returns the destinations of the calls that have matched no rule since the last reload. */
  public DestinationCounts getUnguardedDestinations() {
    return unguardedDestinations;
  }

  /** Keeps the routes, unless they may contain a path variable that {@code rules} now mask. */
  public void onRulesReloaded(List<Rule> rules) {
    unguardedDestinations.clear();
    PathRedactor previous = redactor;
    redactor = new PathRedactor(rules);
    if (!redactor.isCoveredBy(previous)) {
      routes.clear();
    }
  }

  /** Called once a second. */
  public void onTick() {
    requestSampler.reset();
    dependencySampler.reset();
    routes.onTick();
  }

  @Override
  public @Nullable IntConsumer onRequest(Call request) {
    int weight = requestSampler.drawWeight();
    String path = weight == 0 ? null : request.getPath();
    if (path == null) {
      return null;
    }
    String method = request.getHttpMethod();
    String listedMethod = method != null && LISTED_METHODS.contains(method) ? method : "*";
    AtomicBoolean reported = new AtomicBoolean();
    return status -> {
      // A 404 or 405 is no route of the application, and scanners cause many.
      if (!reported.getAndSet(true) && status != 404 && status != 405) {
        routes.recordRequest(listedMethod, redactor.toRouteSegments(path), weight);
      }
    };
  }

  @Override
  public void onDependencyCall(Call call) {
    int weight = dependencySampler.drawWeight();
    if (weight > 0) {
      destinations.recordCall(call, weight);
    }
  }

  @Override
  public void onUnguardedCall(Call call) {
    unguardedDestinations.recordCall(call, 1);
  }
}
