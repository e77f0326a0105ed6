package dev.weir.agent.cli.replay;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.weir.rules.match.ChargeMatcher;
import dev.weir.rules.match.CostResolver;
import dev.weir.rules.match.OverrideResolver;
import dev.weir.rules.model.Limit;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Recommends rates for one limit from a {@link MinimumRateSolver} for each key. After {@link
 * #evictHalf}, it uses a hash-based sample of the keys.
 */
final class RateRecommender implements MemoryBounded {
  private final Limit limit;
  private final CostResolver costResolver;
  private final OverrideResolver overrideResolver;
  private final @Nullable ChargeMatcher chargeMatcher;
  private final Map<Long, MinimumRateSolver> solversByKeyHash = new HashMap<>();
  private long heapBytes;

  /** A key is sampled if its hash has at least this many leading zero bits. */
  private int samplingShift;

  RateRecommender(Limit limit, OverrideResolver overrideResolver) {
    this.overrideResolver = overrideResolver;
    this.limit = limit;
    costResolver = new CostResolver(limit);
    chargeMatcher = limit.charge() == null ? null : new ChargeMatcher(limit.charge());
  }

  /** Ignores requests under an override, to which the default rate does not apply. */
  void recordRequest(String key, LoggedRequest request) {
    long hash = Hashing.komihash5_0().hashCharsToLong(key);
    if (!isSampled(hash)
        || overrideResolver.isInEffect(overrideResolver.findOverride(key, request))) {
      return;
    }
    MinimumRateSolver solver = solversByKeyHash.get(hash);
    heapBytes -= solver == null ? 0 : solver.estimateHeapBytes();
    if (solver == null) {
      solver = MinimumRateSolver.of(limit);
      solversByKeyHash.put(hash, solver);
    }
    boolean charged =
        chargeMatcher == null || chargeMatcher.matches(request.getStatus(), /* headers= */ null);
    solver.recordRequest(
        limit, request.getTimeMicros(), costResolver.resolveCost(request), charged);
    heapBytes += solver.estimateHeapBytes();
  }

  ReplayReport.LimitReport createReport() {
    long[] sortedCounts =
        solversByKeyHash.values().stream()
            .mapToLong(MinimumRateSolver::getMinimumCount)
            .sorted()
            .toArray();
    long keyCount = (long) sortedCounts.length << samplingShift;
    return new ReplayReport.LimitReport(
        limit.rate().toString(),
        keyCount,
        samplingShift > 0,
        findPercentileRate(990, sortedCounts),
        findPercentileRate(999, sortedCounts));
  }

  /** Returns the lowest rate with no refusals for {@code permille} of the keys, or null if none. */
  private @Nullable String findPercentileRate(long permille, long[] sortedCounts) {
    int rank = (int) ((permille * sortedCounts.length + 999) / 1000);
    return rank == 0 || sortedCounts[rank - 1] == MinimumRateSolver.UNBOUNDED
        ? null
        : limit.rate().withCount(sortedCounts[rank - 1]).toString();
  }

  @Override
  public long estimateHeapBytes() {
    return heapBytes;
  }

  @Override
  public void evictHalf() {
    samplingShift++;
    solversByKeyHash.keySet().removeIf(hash -> !isSampled(hash));
    heapBytes =
        solversByKeyHash.values().stream().mapToLong(MinimumRateSolver::estimateHeapBytes).sum();
  }

  private boolean isSampled(long hash) {
    return Long.numberOfLeadingZeros(hash) >= samplingShift;
  }
}
