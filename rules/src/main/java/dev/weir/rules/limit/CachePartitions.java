package dev.weir.rules.limit;

import dev.weir.rules.limit.state.KeyState;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The size of the cached key states, in total and for each partition. A partition holds the states
 * of one limit, or of several whose state IDs collide. Not thread-safe.
 */
final class CachePartitions {
  private static final int PARTITION_COUNT = 4096;

  /**
   * The reserved capacities add up to the cache's bound divided by this. The cache's two tables can
   * take 57% of a heap bound, so half would leave a full cache with no state to evict.
   */
  private static final int RESERVED_CAPACITY_DIVISOR = 3;

  private final int[] weights = new int[PARTITION_COUNT];

  /** The heap bytes that {@code weights} does not cover, those of the hash table included. */
  private final long[] extraBytes = new long[PARTITION_COUNT];

  /** The partitions of the loaded limits. The states of a removed limit are unreachable. */
  private final BitSet loadedPartitions = new BitSet(PARTITION_COUNT);

  /** The number of loaded partitions that have a state. */
  private int activePartitionCount;

  private long totalWeight;
  private long totalOverheadBytes;

  /** Returns the partition of the limit that has {@code stateId}. */
  static short computePartition(long stateId) {
    return (short) (stateId % PARTITION_COUNT);
  }

  void setLoadedLimiters(List<Limiter> limiters) {
    loadedPartitions.clear();
    limiters.forEach(limiter -> loadedPartitions.set(computePartition(limiter.getStateId())));
    activePartitionCount =
        (int) loadedPartitions.stream().filter(partition -> weights[partition] > 0).count();
  }

  long getTotalWeight() {
    return totalWeight;
  }

  /** Returns an upper bound on the heap bytes of the states, without the hash table. */
  long estimateStateBytes() {
    return totalWeight * KeyState.BYTES_PER_WEIGHT_UNIT + totalOverheadBytes;
  }

  void addState(KeyState<?> state, short partition) {
    state.setPartition(partition);
    addOverhead(state, 1);
    updateWeight(state);
  }

  void updateWeight(KeyState<?> state) {
    addWeight(state.getPartition(), state.updateAccountedWeight());
  }

  /** Retires {@code state}, and subtracts its size. */
  void removeState(KeyState<?> state) {
    addWeight(state.getPartition(), -state.retire());
    addOverhead(state, -1);
  }

  /**
   * Returns true if the partition of {@code state} is within an equal part of the reserved
   * capacity.
   *
   * @param maxWeight the cache's bound; null if {@code maxHeapBytes} is
   */
  boolean isWithinReservedCapacity(
      KeyState<?> state, @Nullable Integer maxWeight, long maxHeapBytes) {
    int partition = state.getPartition();
    long weight = weights[partition];
    long divisor = (long) RESERVED_CAPACITY_DIVISOR * activePartitionCount;
    return loadedPartitions.get(partition)
        && (maxWeight != null
            ? weight * divisor <= maxWeight
            : (weight * KeyState.BYTES_PER_WEIGHT_UNIT + extraBytes[partition]) * divisor
                <= maxHeapBytes);
  }

  private void addOverhead(KeyState<?> state, long sign) {
    totalOverheadBytes += sign * state.getOverheadBytes();
    extraBytes[state.getPartition()] +=
        sign * (state.getOverheadBytes() + KeyStateHashTable.MAX_BYTES_PER_STATE);
  }

  private void addWeight(int partition, int weight) {
    int previousWeight = weights[partition];
    weights[partition] += weight;
    totalWeight += weight;
    if (loadedPartitions.get(partition)) {
      activePartitionCount += Integer.signum(weights[partition]) - Integer.signum(previousWeight);
    }
  }
}
