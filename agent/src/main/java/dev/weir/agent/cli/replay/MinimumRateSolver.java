package dev.weir.agent.cli.replay;

import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.Limit;
import dev.weir.rules.time.Clock;
import java.util.Arrays;

/**
 * Computes the lowest count in a limit's {@code rate} at which the limit, otherwise unchanged,
 * would have refused none of one key's requests. Each subclass solves its algorithm's rate bound
 * for the count incrementally, in one pass over the requests.
 */
abstract sealed class MinimumRateSolver {
  /** No count is sufficient: more requests arrived at once than the burst or the queue allows. */
  static final long UNBOUNDED = Long.MAX_VALUE;

  private static final int OBJECT_OVERHEAD_BYTES = 100;

  private long minimumCount;
  private long chargedPermits;

  static MinimumRateSolver of(Limit limit) {
    return switch (limit.algorithm()) {
      case FIXED_WINDOW -> new FixedWindowSolver();
      case SLIDING_LOG -> new SlidingLogSolver();
      case TOKEN_BUCKET, LEAKY_BUCKET -> new TokenBucketSolver();
    };
  }

  /**
   * Adds a request, which must not be earlier than the previous one.
   *
   * @param charged false if the limit does not charge the request's status. The request still needs
   *     {@code cost} available permits to be admitted.
   */
  final void recordRequest(Limit limit, long timeMicros, long cost, boolean charged) {
    long periodMicros = Clock.toMicros(limit.rate().period());
    minimumCount = Math.max(minimumCount, solveForRequest(limit, periodMicros, timeMicros, cost));
    chargedPermits += charged ? cost : 0;
  }

  /** Returns the result so far, which may be {@link #UNBOUNDED}. */
  final long getMinimumCount() {
    return minimumCount;
  }

  /** Returns the total permits charged to the requests before the current one. */
  final long getChargedPermits() {
    return chargedPermits;
  }

  /** Returns the count that admits this request. It need not be exact below the minimum so far. */
  abstract long solveForRequest(Limit limit, long periodMicros, long timeMicros, long cost);

  int estimateHeapBytes() {
    return OBJECT_OVERHEAD_BYTES;
  }

  private static final class FixedWindowSolver extends MinimumRateSolver {
    private long windowEndMicros;
    private long permitsBeforeWindow;

    @Override
    long solveForRequest(Limit limit, long periodMicros, long timeMicros, long cost) {
      if (timeMicros >= windowEndMicros) {
        windowEndMicros = LimitParameters.of(limit, limit.rate()).getWindowEndMicros(timeMicros);
        permitsBeforeWindow = getChargedPermits();
      }
      return getChargedPermits() - permitsBeforeWindow + cost;
    }
  }

  /**
   * Keeps a deque of points at which the busiest interval may start. A point is a time and the
   * total permits charged before that time.
   */
  private abstract static sealed class CumulativeSolver extends MinimumRateSolver {
    private static final int DEQUE_OVERHEAD_BYTES = 24;

    /** Two elements for each point: its time, then its permits. */
    private long[] points = new long[2];

    private int headIndex;
    private int pointCount;

    final int getPointCount() {
      return pointCount;
    }

    final long getTimeMicrosAt(int index) {
      return points[2 * (headIndex + index)];
    }

    final long getPermitsAt(int index) {
      return points[2 * (headIndex + index) + 1];
    }

    final boolean isLastPointAt(long timeMicros) {
      return pointCount > 0 && getTimeMicrosAt(pointCount - 1) == timeMicros;
    }

    final void addPoint(long timeMicros) {
      if (2 * (headIndex + pointCount) == points.length) {
        points = Arrays.copyOfRange(points, 2 * headIndex, 2 * headIndex + 4 * pointCount + 2);
        headIndex = 0;
      }
      points[2 * (headIndex + pointCount)] = timeMicros;
      points[2 * (headIndex + pointCount) + 1] = getChargedPermits();
      pointCount++;
    }

    final void removeFirstPoint() {
      headIndex++;
      pointCount--;
    }

    final void removeLastPoint() {
      pointCount--;
    }

    @Override
    final int estimateHeapBytes() {
      return super.estimateHeapBytes() + DEQUE_OVERHEAD_BYTES + Long.BYTES * points.length;
    }
  }

  private static final class SlidingLogSolver extends CumulativeSolver {
    @Override
    long solveForRequest(Limit limit, long periodMicros, long timeMicros, long cost) {
      while (getPointCount() > 0 && getTimeMicrosAt(0) <= timeMicros - periodMicros) {
        removeFirstPoint();
      }
      if (!isLastPointAt(timeMicros)) {
        addPoint(timeMicros);
      }
      return getChargedPermits() - getPermitsAt(0) + cost;
    }
  }

  /**
   * Solves token buckets and leaky buckets. The interval that requires the highest count starts at
   * a point on the lower convex hull, and starts later as the count rises. Points are therefore
   * removed at both ends, and few are kept.
   */
  private static final class TokenBucketSolver extends CumulativeSolver {
    @Override
    long solveForRequest(Limit limit, long periodMicros, long timeMicros, long cost) {
      if (!isLastPointAt(timeMicros)) {
        while (getPointCount() > 1 && isLastPointAboveHull(timeMicros)) {
          removeLastPoint();
        }
        addPoint(timeMicros);
      }
      long count = Math.max(getMinimumCount(), 1);
      long previousCount;
      do {
        while (getPointCount() > 1 && computeSegmentSlope(0) * periodMicros <= count) {
          removeFirstPoint();
        }
        previousCount = count;
        long intervalMicros = timeMicros - getTimeMicrosAt(0);
        long intervalPermits = getChargedPermits() - getPermitsAt(0);
        count =
            Math.max(
                count,
                computeRequiredCount(limit, periodMicros, intervalMicros, intervalPermits, cost));
      } while (count > previousCount);
      return count;
    }

    /** Returns true if adding a point at {@code timeMicros} takes the last point off the hull. */
    private boolean isLastPointAboveHull(long timeMicros) {
      int lastIndex = getPointCount() - 1;
      return computeSegmentSlope(lastIndex - 1)
          >= computeSlope(lastIndex, timeMicros, getChargedPermits());
    }

    private double computeSegmentSlope(int fromIndex) {
      return computeSlope(fromIndex, getTimeMicrosAt(fromIndex + 1), getPermitsAt(fromIndex + 1));
    }

    /** Returns permits per microsecond. */
    private double computeSlope(int fromIndex, long toMicros, long toPermits) {
      return (double) (toPermits - getPermitsAt(fromIndex))
          / (toMicros - getTimeMicrosAt(fromIndex));
    }

    /**
     * Returns the count that admits a request of {@code cost} after {@code intervalPermits} were
     * charged within {@code intervalMicros}.
     */
    private static long computeRequiredCount(
        Limit limit, long periodMicros, long intervalMicros, long intervalPermits, long cost) {
      boolean leaky = limit.algorithm() == Algorithm.LEAKY_BUCKET;
      // The default burst equals the count, so it grows with the count that is being solved for.
      boolean burstEqualsCount = !leaky && limit.burst() == limit.rate().count();
      if (!leaky && !burstEqualsCount && cost > limit.burst()) {
        return UNBOUNDED;
      }
      long excessPermits =
          leaky
              ? intervalPermits - limit.queueSize()
              : intervalPermits + cost - (burstEqualsCount ? 0 : limit.burst());
      double refillMicros =
          intervalMicros + Clock.toMicros(limit.maxWait()) + (burstEqualsCount ? periodMicros : 0);
      long count =
          excessPermits <= 0
              ? 0
              : (long) Math.ceil((double) excessPermits * periodMicros / refillMicros);
      return burstEqualsCount ? Math.max(cost, count) : count;
    }
  }
}
