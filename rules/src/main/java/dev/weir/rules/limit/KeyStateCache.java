package dev.weir.rules.limit;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.rules.limit.local.LocalKeyState;
import dev.weir.rules.limit.state.EvictedUsage;
import dev.weir.rules.limit.state.KeyState;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The key states of all keyed limits, bounded by their total weight if {@code max-keys} is set, and
 * otherwise by their heap size.
 *
 * <p>When the cache is full, it evicts a recently added state whose retention priority is already
 * 0, or else the state with the lowest priority in a random sample. A lookup takes no lock, and may
 * miss while a writer moves entries; {@link #addIfAbsent} then repeats it under the write lock.
 *
 * <p>Each limit has a {@linkplain CachePartitions#isWithinReservedCapacity reserved capacity}, in
 * which no local state is evicted before it has refilled, so that a key flood on one limit cannot
 * reset another.
 *
 * <p>An evicted state's usage of an outage share moves to an {@link EvictedUsageTable}, so that a
 * key flood gives no key a second share.
 */
public final class KeyStateCache {
  private static final int SAMPLE_SIZE = 12;

  /**
   * A shared key below this retention priority is a good enough victim if the store has its usage.
   * It is compared with a short sample, since each sampled state costs several CPU cache misses.
   */
  private static final double MAX_SHORT_SAMPLE_PRIORITY = 0.25;

  private static final int SHORT_SAMPLE_SIZE = 2;

  /** The eviction cursor cycles through this many indexes at the start of the table. */
  private static final int RECENT_REGION_SIZE = 4096;

  /** The largest heap bound. It keeps the table's arrays well below the maximum array length. */
  private static final long MAX_HEAP_BYTES = 16L << 30;

  /** The table of evicted usage takes at most the heap bound divided by this. */
  private static final int EVICTED_USAGE_HEAP_DIVISOR = 8;

  /** Under {@code max-keys} that table has as many records, and at least this many. */
  private static final int MIN_EVICTED_USAGE_CAPACITY = 16_384;

  private final ReentrantLock writeLock = new ReentrantLock();
  private final Clock clock;
  private final long maxHeapBytes;

  /** The number of the smallest states that fit in {@code maxHeapBytes}. */
  private final int maxKeysInHeapBound;

  /** Modified only under {@code writeLock}. */
  private final KeyStateHashTable table = new KeyStateHashTable();

  @GuardedBy("writeLock")
  private final SplittableRandom random = new SplittableRandom();

  private final Hasher64 hasher = Hashing.komihash5_0(new SplittableRandom().nextLong());

  @GuardedBy("writeLock")
  private final int[] sampleIndexes = new int[SAMPLE_SIZE];

  /** Null while {@code maxHeapBytes} is the bound. */
  @GuardedBy("writeLock")
  private @Nullable Integer maxWeight;

  /** Null unless an outage has left usage that has not refilled. */
  @GuardedBy("writeLock")
  private @Nullable EvictedUsageTable evictedUsages;

  /**
   * The highest number of states so far, which determines the size of the table's arrays. It is
   * capped, so that a table that grew under a larger {@code max-keys} cannot use up the heap bound
   * once that setting is removed.
   */
  @GuardedBy("writeLock")
  private int peakKeyCount;

  @GuardedBy("writeLock")
  private final CachePartitions partitions = new CachePartitions();

  /** Each eviction moves the newest state to this index, so it is examined one cycle later. */
  @GuardedBy("writeLock")
  private int evictionCursor;

  @GuardedBy("writeLock")
  private long evictionCount;

  @GuardedBy("writeLock")
  private long inUseEvictionCount;

  /**
   * The size of the cache, and its evictions since it was created.
   *
   * @param maxKeys {@code max-keys}, or else the number of token buckets that fit the heap bound
   * @param usedFraction how much of the bound is used; evictions start at 1
   * @param inUseEvictionCount the evictions that loosened a limit; see {@link
   *     KeyState#isEvictionLossy}
   */
  public record CacheStats(
      int keyCount,
      int maxKeys,
      double usedFraction,
      long evictionCount,
      long inUseEvictionCount) {}

  /** Creates a cache that takes at most {@code maxHeapBytes} while {@code max-keys} is not set. */
  public KeyStateCache(Clock clock, long maxHeapBytes) {
    this.clock = clock;
    this.maxHeapBytes = Math.min(maxHeapBytes, MAX_HEAP_BYTES);
    maxKeysInHeapBound =
        (int)
            (this.maxHeapBytes
                / (KeyState.BYTES_PER_WEIGHT_UNIT + KeyStateHashTable.MAX_BYTES_PER_STATE));
  }

  /** Returns 9% of the heap, so that key state stays below a tenth with allocator overhead. */
  public static long computeDefaultMaxBytes(long jvmMaxHeapBytes) {
    return jvmMaxHeapBytes / 100 * 9;
  }

  /**
   * Sets the maximum total weight, and evicts states until the cache is within it.
   *
   * @param maxKeys null to bound the heap size instead
   */
  public void setMaxKeys(@Nullable Integer maxKeys) {
    writeLock.lock();
    try {
      maxWeight = maxKeys;
      evictUntilWithinCapacity(null);
    } finally {
      writeLock.unlock();
    }
  }

  /** Reserves capacity for {@code limiters}, and no longer for any others. */
  public void setLoadedLimiters(List<Limiter> limiters) {
    writeLock.lock();
    try {
      partitions.setLoadedLimiters(limiters);
    } finally {
      writeLock.unlock();
    }
  }

  public CacheStats getStats() {
    writeLock.lock();
    try {
      return new CacheStats(
          table.size(),
          maxWeight != null ? maxWeight : maxKeysInHeapBound,
          maxWeight != null
              ? (double) partitions.getTotalWeight() / maxWeight
              : (double) estimateHeapBytes() / maxHeapBytes,
          evictionCount,
          inUseEvictionCount);
    } finally {
      writeLock.unlock();
    }
  }

  long hashKey(String key) {
    return hasher.hashCharsToLong(key);
  }

  @Nullable KeyState<? super LimitCheck> findState(long hash) {
    return table.findState(hash);
  }

  /**
   * Returns the cached state: {@code newState}, unless one with the same hash is present.
   *
   * @param stateId the {@link Limiter#getStateId} of the limit that {@code newState} belongs to
   */
  KeyState<? super LimitCheck> addIfAbsent(KeyState<? super LimitCheck> newState, long stateId) {
    writeLock.lock();
    try {
      KeyState<? super LimitCheck> existing = table.findState(newState.getHash());
      if (existing != null) {
        return existing;
      }
      restoreEvictedUsage(newState);
      partitions.addState(newState, CachePartitions.computePartition(stateId));
      peakKeyCount = Math.min(Math.max(peakKeyCount, table.size() + 1), maxKeysInHeapBound);
      evictUntilWithinCapacity(null);
      table.add(newState);
      return newState;
    } finally {
      writeLock.unlock();
    }
  }

  /**
   * Retires {@code state} and caches its successor, which is created once no new call can charge
   * {@code state}. Does nothing if {@code state} is no longer cached.
   */
  @SuppressWarnings("ReferenceEquality") // key states have no value equality
  void replaceState(KeyState<?> state, Supplier<KeyState<? super LimitCheck>> successorFactory) {
    writeLock.lock();
    try {
      if (table.findState(state.getHash()) == state) {
        partitions.removeState(state);
        KeyState<? super LimitCheck> successor = successorFactory.get();
        partitions.addState(successor, state.getPartition());
        table.replace(successor);
        evictUntilWithinCapacity(successor);
      }
    } finally {
      writeLock.unlock();
    }
  }

  /**
   * Accounts for a change in the weight of {@code state}. That state is exempt from the resulting
   * evictions: one that evicted itself whenever it grew would never reach its limit.
   */
  void updateWeight(KeyState<?> state) {
    writeLock.lock();
    try {
      partitions.updateWeight(state);
      evictUntilWithinCapacity(state);
    } finally {
      writeLock.unlock();
    }
  }

  @GuardedBy("writeLock")
  @SuppressWarnings("ReferenceEquality") // key states have no value equality
  private void evictUntilWithinCapacity(@Nullable KeyState<?> exemptState) {
    int minSize = exemptState == null ? 0 : 1;
    int retryCount = 0;
    while (isOverCapacity() && table.size() > minSize) {
      long nowMicros = clock.nowMicros();
      evictionCursor = (evictionCursor + 1) % Math.min(RECENT_REGION_SIZE, table.size());
      KeyState<?> candidate = table.get(evictionCursor);
      double priority =
          candidate == exemptState ? Double.MAX_VALUE : candidate.getRetentionPriority(nowMicros);
      if (priority > 0) {
        boolean isGoodVictim =
            priority < MAX_SHORT_SAMPLE_PRIORITY && !candidate.isEvictionLossy(nowMicros);
        table.swap(
            evictionCursor,
            isGoodVictim
                ? selectBetterVictim(priority, exemptState, nowMicros)
                : selectEvictionVictim(exemptState, nowMicros));
        candidate = table.get(evictionCursor);
      }
      if (!candidate.retireUnlessLossy(nowMicros)) {
        // A concurrent call may have charged a local state since its priority was read.
        boolean mustBeRetained =
            priority == 0 ? candidate instanceof LocalKeyState : isProtected(candidate, nowMicros);
        if (mustBeRetained) {
          if (++retryCount > SAMPLE_SIZE + table.size()) {
            return; // Only the exempt state is unprotected. A later call evicts it.
          }
          continue;
        }
        if (priority > 0) {
          inUseEvictionCount++;
        }
      }
      retryCount = 0;
      partitions.removeState(candidate);
      saveEvictedUsage(candidate, nowMicros);
      table.remove(evictionCursor);
      evictionCount++;
    }
  }

  /**
   * Returns true if evicting {@code state} would reset a quota in its limit's reserved capacity.
   */
  @GuardedBy("writeLock")
  private boolean isProtected(KeyState<?> state, long nowMicros) {
    return state instanceof LocalKeyState
        && partitions.isWithinReservedCapacity(state, maxWeight, maxHeapBytes)
        && state.isEvictionLossy(nowMicros);
  }

  @GuardedBy("writeLock")
  private void saveEvictedUsage(KeyState<?> state, long nowMicros) {
    EvictedUsage usage = state.exportUsage(nowMicros);
    if (usage == null) {
      return;
    }
    if (evictedUsages == null) {
      evictedUsages =
          new EvictedUsageTable(
              maxWeight != null
                  ? Math.max(MIN_EVICTED_USAGE_CAPACITY, maxWeight)
                  : (int)
                      (maxHeapBytes
                          / EVICTED_USAGE_HEAP_DIVISOR
                          / EvictedUsageTable.MAX_BYTES_PER_KEY));
    }
    evictedUsages.put(state.getHash(), usage, nowMicros);
  }

  @GuardedBy("writeLock")
  private void restoreEvictedUsage(KeyState<?> state) {
    EvictedUsageTable usages = evictedUsages;
    if (usages == null) {
      return;
    }
    long nowMicros = clock.nowMicros();
    if (usages.isExpired(nowMicros)) {
      evictedUsages = null;
    } else {
      state.restoreUsage(limitName -> usages.takeUsage(state.getHash(), limitName, nowMicros));
    }
  }

  @GuardedBy("writeLock")
  private boolean isOverCapacity() {
    return maxWeight != null
        ? partitions.getTotalWeight() > maxWeight
        : estimateHeapBytes() > maxHeapBytes;
  }

  /** Returns an upper bound on the heap bytes of the states and both tables. */
  @GuardedBy("writeLock")
  private long estimateHeapBytes() {
    return partitions.estimateStateBytes()
        + (evictedUsages == null ? 0 : evictedUsages.estimateHeapBytes())
        + (long) peakKeyCount * KeyStateHashTable.MAX_BYTES_PER_STATE;
  }

  /**
   * Returns the index of the unprotected state with the lowest retention priority in a random
   * sample. The newest state is a candidate too if its usage outlives an eviction: during a flood
   * it is a key with one call, even if the sample has none.
   */
  @SuppressWarnings("ReferenceEquality") // key states have no value equality
  @GuardedBy("writeLock")
  private int selectEvictionVictim(@Nullable KeyState<?> exemptState, long nowMicros) {
    drawSample(SAMPLE_SIZE, exemptState);
    int victimIndex = sampleIndexes[0];
    double minPriority = Double.MAX_VALUE;
    for (int i = 0; i < SAMPLE_SIZE && minPriority > 0; i++) {
      KeyState<?> state = table.get(sampleIndexes[i]);
      double priority = state.getRetentionPriority(nowMicros);
      if (priority < minPriority && !isProtected(state, nowMicros)) {
        minPriority = priority;
        victimIndex = sampleIndexes[i];
      }
    }
    KeyState<?> newest = table.get(table.size() - 1);
    boolean prefersNewest =
        minPriority > 0
            && newest != exemptState
            && newest.exportUsage(nowMicros) != null
            && newest.getRetentionPriority(nowMicros) < minPriority;
    return prefersNewest ? table.size() - 1 : victimIndex;
  }

  /**
   * Returns the index of a sampled state whose eviction loses nothing, and whose retention priority
   * is at most {@code cursorPriority}. Returns {@code evictionCursor} if a short sample has none.
   */
  @GuardedBy("writeLock")
  private int selectBetterVictim(
      double cursorPriority, @Nullable KeyState<?> exemptState, long nowMicros) {
    drawSample(SHORT_SAMPLE_SIZE, exemptState);
    for (int i = 0; i < SHORT_SAMPLE_SIZE; i++) {
      KeyState<?> state = table.get(sampleIndexes[i]);
      if (state.getRetentionPriority(nowMicros) <= cursorPriority
          && !state.isEvictionLossy(nowMicros)) {
        return sampleIndexes[i];
      }
    }
    return evictionCursor;
  }

  /** Reads each sampled state's hash before any is locked, so that the CPU cache misses overlap. */
  @GuardedBy("writeLock")
  private void drawSample(int sampleSize, @Nullable KeyState<?> exemptState) {
    for (int i = 0; i < sampleSize; i++) {
      sampleIndexes[i] = random.nextInt(table.size());
    }
    long exemptHash = exemptState == null ? 0 : exemptState.getHash();
    for (int i = 0; i < sampleSize; i++) {
      if (table.get(sampleIndexes[i]).getHash() == exemptHash) {
        sampleIndexes[i] = (sampleIndexes[i] + 1) % table.size();
      }
    }
  }
}
