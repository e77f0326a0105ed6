package dev.weir.agent.coverage;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.rules.match.PathRedactor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts requests by route, in a trie of bounded size. A position in the path that has too many
 * different names holds ids that look like words, so its infrequent names are merged into the
 * placeholder. Thread-safe.
 */
final class RouteTree {
  /** Beyond this, a new route ends in {@code **}, which adds at most one leaf to each node. */
  static final int MAX_NODES = 2_048;

  static final int MAX_NAMES_PER_NODE = 48;

  /** A name with at least this fraction of its parent's calls is not merged. */
  private static final double MIN_RETAINED_SHARE = 0.05;

  @GuardedBy("this")
  private Node root = new Node();

  @GuardedBy("this")
  private int nodeCount;

  @GuardedBy("this")
  private long currentSecond;

  /** Counts a sampled request that represents {@code weight} requests. */
  synchronized void recordRequest(String method, List<String> segments, int weight) {
    Node node = root;
    for (String segment : segments) {
      node.subtreeCalls += weight;
      Node child = node.findChild(segment);
      if (child == null && node.children.size() >= MAX_NAMES_PER_NODE) {
        node.mergeInfrequentNames();
        nodeCount = root.countDescendants();
        child = node.findChild(segment);
      }
      if (child == null && nodeCount >= MAX_NODES) {
        node = node.getOrCreateChild(PathRedactor.REMAINDER);
        break;
      }
      if (child == null) {
        nodeCount++;
        child = node.getOrCreateChild(node.resolveName(segment));
      }
      node = child;
    }
    node.subtreeCalls += weight;
    node.getOrCreateCounter(method).add(weight, currentSecond);
  }

  /** Called once a second. */
  synchronized void onTick() {
    currentSecond++;
  }

  synchronized void clear() {
    root = new Node();
    nodeCount = 0;
  }

  /** Returns the routes in descending order of calls. */
  synchronized List<RouteCount> listRoutes() {
    List<RouteCount> routes = new ArrayList<>();
    root.addRoutes("", 0, routes);
    routes.sort(
        Comparator.comparingLong(RouteCount::calls)
            .reversed()
            .thenComparing(RouteCount::path)
            .thenComparing(RouteCount::method));
    return routes;
  }

  private static final class Node {
    private final Map<String, Node> children = new HashMap<>(2);
    private final Map<String, Counter> countersByMethod = new HashMap<>(2);
    private long subtreeCalls;

    /** If true, a name that has no child belongs to the placeholder. */
    private boolean merged;

    @Nullable Node findChild(String segment) {
      return children.get(resolveName(segment));
    }

    String resolveName(String segment) {
      return merged && !isWildcard(segment) && !children.containsKey(segment)
          ? PathRedactor.PLACEHOLDER
          : segment;
    }

    Node getOrCreateChild(String name) {
      return children.computeIfAbsent(name, unused -> new Node());
    }

    Counter getOrCreateCounter(String method) {
      return countersByMethod.computeIfAbsent(method, unused -> new Counter());
    }

    void mergeInfrequentNames() {
      merged = true;
      Node placeholder = getOrCreateChild(PathRedactor.PLACEHOLDER);
      for (Map.Entry<String, Node> child : Map.copyOf(children).entrySet()) {
        if (!isWildcard(child.getKey())
            && child.getValue().subtreeCalls < subtreeCalls * MIN_RETAINED_SHARE) {
          children.remove(child.getKey());
          placeholder.addSubtree(child.getValue());
        }
      }
    }

    private void addSubtree(Node other) {
      subtreeCalls += other.subtreeCalls;
      other.countersByMethod.forEach(
          (method, counter) -> getOrCreateCounter(method).addAll(counter));
      other.children.forEach(
          (name, child) -> getOrCreateChild(resolveName(name)).addSubtree(child));
      merged |= other.merged;
    }

    int countDescendants() {
      int count = children.size();
      for (Node child : children.values()) {
        count += child.countDescendants();
      }
      return count;
    }

    /** Numbers the placeholders after the first, since a pattern cannot repeat a variable. */
    void addRoutes(String path, int idCount, List<RouteCount> routes) {
      countersByMethod.forEach((method, counter) ->
          routes.add(
              new RouteCount(
                  method, path.isEmpty() ? "/" : path, counter.calls, counter.peakCalls)));
      children.forEach((name, child) -> {
        boolean isId = name.equals(PathRedactor.PLACEHOLDER);
        String segment = isId && idCount > 0 ? "{id" + (idCount + 1) + "}" : name;
        child.addRoutes(path + "/" + segment, isId ? idCount + 1 : idCount, routes);
      });
    }

    private static boolean isWildcard(String name) {
      return name.equals(PathRedactor.PLACEHOLDER) || name.equals(PathRedactor.REMAINDER);
    }
  }

  private static final class Counter {
    private long calls;
    private long peakCalls;
    private long latestSecond = -1;
    private long callsInLatestSecond;

    /** A second's first sample counts as one call, so that a rare route gets no false peak. */
    void add(int weight, long second) {
      calls += weight;
      callsInLatestSecond = second == latestSecond ? callsInLatestSecond + weight : 1;
      latestSecond = second;
      peakCalls = Math.max(peakCalls, callsInLatestSecond);
    }

    void addAll(Counter other) {
      calls += other.calls;
      if (other.latestSecond >= latestSecond) {
        callsInLatestSecond =
            other.callsInLatestSecond
                + (other.latestSecond == latestSecond ? callsInLatestSecond : 0);
        latestSecond = other.latestSecond;
      }
      peakCalls = Math.max(Math.max(peakCalls, other.peakCalls), callsInLatestSecond);
    }
  }
}
