package dev.weir.rules.limit.state;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state of one key under one limit. It is alive until the cache evicts it, and retired after.
 *
 * <p>Each instance has its own lock, which only its own methods acquire. The lock costs one
 * compare-and-set, as a lock-free update would, and lets a transaction check all its limits before
 * it charges any. It is not reentrant, and is held for a few dozen nanoseconds and never across
 * I/O. A thread that finds it held parks briefly, so that one core serves a hot key many times in a
 * row and the cache line does not move between cores.
 *
 * <p>In this class and its subclasses, {@code @GuardedBy("this")} means that lock, not the monitor.
 * Error Prone does not recognise {@link #lock}, so the methods that call it suppress the check.
 *
 * @param <C> the view of a call that this kind of state needs
 */
public abstract class KeyState<C extends CheckContext> {
  /** The heap bytes of one unit of {@link #getWeight}, with uncompressed references. */
  public static final int BYTES_PER_WEIGHT_UNIT = 80;

  /** The retention priority of a key that has used its whole limit. */
  public static final double EXHAUSTED_PRIORITY = 1;

  /** The retention priority of a key that is banned, or was refused just now. */
  public static final double MAX_PRIORITY = 2;

  private static final VarHandle LOCKED = findLockedHandle();

  private final long hash;

  /** The weight that the cache has counted for this state. */
  @GuardedBy("this")
  private int accountedWeight;

  /** Accessed under the cache's write lock. It occupies padding, so it takes no memory. */
  private short partition;

  @GuardedBy("this")
  private boolean retired;

  @SuppressWarnings("UnusedVariable") // accessed through LOCKED
  private boolean locked;

  protected KeyState(long hash) {
    this.hash = hash;
  }

  /** Returns the key's seeded hash. The key itself is never stored. */
  public final long getHash() {
    return hash;
  }

  /** Returns the cache partition that this state's weight counts against. */
  public final short getPartition() {
    return partition;
  }

  public final void setPartition(short partition) {
    this.partition = partition;
  }

  /**
   * Starts this state's part in a transaction: acquires the lock and records a decision in {@code
   * check}. If this returns true, the caller must call {@link #release}.
   *
   * @param canRetry whether to return false if this state is retired, as a charge to it would be
   *     lost
   */
  @SuppressWarnings("GuardedBy")
  public final boolean tryPrepare(C check, boolean canRetry, long nowMicros) {
    boolean prepared = false;
    lock();
    try {
      if (!(canRetry && isRetired())) {
        evaluateLocked(check, nowMicros);
        prepared = true;
      }
      return prepared;
    } finally {
      if (!prepared) {
        unlock();
      }
    }
  }

  /**
   * Applies the transaction's action, between {@link #tryPrepare} and {@link #release}.
   *
   * @param hasOtherGuards whether another limit or guard may refuse the call after this one admits
   *     it
   */
  @SuppressWarnings("GuardedBy")
  public final void applyAction(
      C check, TransactionAction action, boolean hasOtherGuards, long nowMicros) {
    applyActionLocked(check, action, hasOtherGuards, nowMicros);
  }

  /** Ends this state's part in a transaction, and releases the lock. */
  public final void release() {
    unlock();
  }

  /** Releases what earlier transaction attempts reserved for a call that will not proceed. */
  @SuppressWarnings("GuardedBy")
  public final void rollBack(C check, long nowMicros) {
    lock();
    try {
      rollBackLocked(check, nowMicros);
    } finally {
      unlock();
    }
  }

  /**
   * Settles a committed check whose charge depends on the call's outcome.
   *
   * @param charged true to spend the held permits, false to release them
   */
  @SuppressWarnings("GuardedBy")
  public final void settle(C check, boolean charged, long nowMicros) {
    lock();
    try {
      settleLocked(check, charged, nowMicros);
    } finally {
      unlock();
    }
  }

  /**
   * Returns how much an eviction would loosen the limit: 0 for an unused key, rising to {@link
   * #EXHAUSTED_PRIORITY} with use, and up to {@link #MAX_PRIORITY} after a recent refusal.
   */
  @SuppressWarnings("GuardedBy")
  public final double getRetentionPriority(long nowMicros) {
    lock();
    try {
      return getRetentionPriorityLocked(nowMicros);
    } finally {
      unlock();
    }
  }

  /** Returns true if an eviction would discard usage or a ban that is recorded nowhere else. */
  @SuppressWarnings("GuardedBy")
  public final boolean isEvictionLossy(long nowMicros) {
    lock();
    try {
      return isEvictionLossyLocked(nowMicros);
    } finally {
      unlock();
    }
  }

  /**
   * Returns an upper bound on the heap bytes that {@link #getWeight} does not cover, at {@link
   * #BYTES_PER_WEIGHT_UNIT}. It is constant for the life of this state.
   */
  public int getOverheadBytes() {
    return 0;
  }

  /**
   * Returns the memory use, as a multiple of a local token bucket's. Takes no lock, so the result
   * may be out of date.
   */
  public int getWeight() {
    return 1;
  }

  /** Returns true if {@link #updateAccountedWeight} is likely to find a change. Takes no lock. */
  @SuppressWarnings("GuardedBy") // a stale read only defers the update to a later call
  public final boolean hasWeightChanged() {
    return accountedWeight != getWeight() && isAlive();
  }

  /** Records the current weight as accounted for, and returns the increase; 0 if retired. */
  @SuppressWarnings("GuardedBy")
  public final int updateAccountedWeight() {
    lock();
    try {
      int increase = isAlive() ? getWeight() - accountedWeight : 0;
      accountedWeight += increase;
      return increase;
    } finally {
      unlock();
    }
  }

  /** Retires this state and returns true, unless {@link #isEvictionLossy}, in one atomic step. */
  @SuppressWarnings("GuardedBy")
  public final boolean retireUnlessLossy(long nowMicros) {
    lock();
    try {
      if (isEvictionLossyLocked(nowMicros)) {
        return false;
      }
      retireLocked();
      return true;
    } finally {
      unlock();
    }
  }

  /**
   * Marks this state as evicted if it is alive, and returns the weight that the cache had counted
   * for it.
   */
  @SuppressWarnings("GuardedBy")
  public final int retire() {
    lock();
    try {
      retireLocked();
      return accountedWeight;
    } finally {
      unlock();
    }
  }

  @GuardedBy("this")
  private void retireLocked() {
    if (isAlive()) {
      retired = true;
      onRetiredLocked();
    }
  }

  /** Returns the usage that must outlive an eviction of this state; null if there is none. */
  public @Nullable EvictedUsage exportUsage(long nowMicros) {
    return null;
  }

  /**
   * Starts a new state from the usage of its evicted predecessor, before any call uses it.
   *
   * @param usageByLimitName returns this key's usage under the named limit, or null
   */
  public void restoreUsage(Function<String, @Nullable EvictedUsage> usageByLimitName) {}

  /** Records a decision in {@code check}. It spends nothing, as the check may be repeated. */
  @GuardedBy("this")
  protected abstract void evaluateLocked(C check, long nowMicros);

  @GuardedBy("this")
  protected abstract void applyActionLocked(
      C check, TransactionAction action, boolean hasOtherGuards, long nowMicros);

  @GuardedBy("this")
  protected abstract void rollBackLocked(C check, long nowMicros);

  @GuardedBy("this")
  protected abstract void settleLocked(C check, boolean charged, long nowMicros);

  @GuardedBy("this")
  protected abstract double getRetentionPriorityLocked(long nowMicros);

  @GuardedBy("this")
  protected boolean isEvictionLossyLocked(long nowMicros) {
    return getRetentionPriorityLocked(nowMicros) > 0;
  }

  /** Removes any other reference that would keep an evicted state in memory. */
  @GuardedBy("this")
  protected void onRetiredLocked() {}

  /**
   * Returns the retention priority of a refused key. It falls from {@link #MAX_PRIORITY} to {@link
   * #EXHAUSTED_PRIORITY} over one period, and is 0 after that.
   */
  public static double getRefusalPriority(long refusalAgeMicros, long periodMicros) {
    return refusalAgeMicros < periodMicros
        ? MAX_PRIORITY - (double) refusalAgeMicros / periodMicros
        : 0;
  }

  protected final void lock() {
    while (!LOCKED.compareAndSet(this, false, true)) {
      LockSupport.parkNanos(1);
    }
  }

  protected final void unlock() {
    LOCKED.setRelease(this, false);
  }

  @GuardedBy("this")
  private boolean isAlive() {
    return !retired;
  }

  @GuardedBy("this")
  protected final boolean isRetired() {
    return retired;
  }

  private static VarHandle findLockedHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(KeyState.class, "locked", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot access the field KeyState.locked", e);
    }
  }
}
