package dev.weir.rules.concurrency;

/**
 * Remembers the routes on which nearly every call is long, so that such a call is recognized when
 * it is admitted. Not thread-safe.
 */
final class LongRoutes {
  private static final int CAPACITY = 16;
  private static final int MIN_LONG_SCORE = 8;
  private static final int MAX_SCORE = 32;

  /** So a route stays long only while over 80% of its calls are. */
  private static final int SHORT_CALL_PENALTY = 4;

  private final int[] routes = new int[CAPACITY];

  /** 0 for a free slot. */
  private final byte[] scores = new byte[CAPACITY];

  boolean contains(int route) {
    int index = findIndex(route);
    return index >= 0 && scores[index] >= MIN_LONG_SCORE;
  }

  /** A new route replaces the one with the lowest score. */
  void recordLongCall(int route) {
    int index = findIndex(route);
    if (index < 0) {
      index = 0;
      for (int candidate = 1; candidate < CAPACITY; candidate++) {
        index = scores[candidate] < scores[index] ? candidate : index;
      }
      routes[index] = route;
      scores[index] = 0;
    }
    scores[index] = (byte) Math.min(MAX_SCORE, scores[index] + 1);
  }

  void recordShortCall(int route) {
    int index = findIndex(route);
    if (index >= 0) {
      scores[index] = (byte) Math.max(0, scores[index] - SHORT_CALL_PENALTY);
    }
  }

  private int findIndex(int route) {
    for (int index = 0; index < CAPACITY; index++) {
      if (routes[index] == route && scores[index] > 0) {
        return index;
      }
    }
    return -1;
  }
}
