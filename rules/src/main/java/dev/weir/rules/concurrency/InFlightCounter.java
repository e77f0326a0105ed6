package dev.weir.rules.concurrency;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.rules.collection.FingerprintTable;
import dev.weir.rules.model.ConcurrencySettings;
import dev.weir.rules.model.Priority;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Counts one key's calls in flight, enforces their limit, and grants released permits to the calls
 * that queue. Thread-safe.
 *
 * <p>A fixed limit takes no lock unless it has priorities or calls are queued. Its permits have no
 * state, so this object serves as all of them.
 */
final class InFlightCounter implements FingerprintTable.Fingerprinted, ConcurrencyPermit {
  /** The count of an evicted counter. It is not below any limit, so acquisition always fails. */
  private static final int RETIRED = Integer.MAX_VALUE;

  private static final long NO_TIMER = Long.MAX_VALUE;

  private final AtomicInteger inFlightCount = new AtomicInteger();
  private final ConcurrencyLimiter limiter;
  private final long fingerprint;

  /**
   * Null while no call is queued; written under the lock. A call sets this before it reads the
   * count, and a release reads this after it lowers the count, so one of them grants the permit.
   */
  private volatile @Nullable PermitQueue queue;

  /** Null until the limit is adaptive. */
  @GuardedBy("this")
  private @Nullable AdaptiveCapacity capacity;

  /** Null until the rule has priorities. */
  @GuardedBy("this")
  private @Nullable PriorityReserve reserve;

  @GuardedBy("this")
  private long nextSequenceNumber;

  /** One timer serves the whole queue, so that a call that has left it retains no memory. */
  @GuardedBy("this")
  private long timerMicros = NO_TIMER;

  InFlightCounter(ConcurrencyLimiter limiter, long fingerprint) {
    this.limiter = limiter;
    this.fingerprint = fingerprint;
  }

  @Override
  public long getFingerprint() {
    return fingerprint;
  }

  @Override
  public void release() {
    inFlightCount.decrementAndGet();
    if (queue != null) {
      serveQueue();
    }
  }

  /** Returns null if the call must be refused or queue, or if this counter is retired. */
  @Nullable ConcurrencyPermit tryAcquire(Priority priority, long nowMicros) {
    ConcurrencySettings settings = limiter.getSettings();
    if (settings.isAdaptive() || settings.hasPriorities() || queue != null) {
      return tryAcquireUnderLock(settings, priority, nowMicros);
    }
    return tryIncrementBelow(settings.max()) ? this : null;
  }

  /** Returns null if this counter is retired. The call's wait may already have ended. */
  synchronized @Nullable QueuedCall enqueue(
      Priority priority, boolean keyed, long arrivalMicros, long deadlineMicros) {
    if (isRetired()) {
      return null;
    }
    PermitQueue calls = queue;
    if (calls == null) {
      calls = limiter.createQueue(keyed);
      queue = calls;
    }
    QueuedCall call =
        new QueuedCall(this, priority, arrivalMicros, deadlineMicros, nextSequenceNumber++);
    QueuedCall displaced = calls.addCall(call);
    if (displaced != null) {
      refuseQueuedCall(calls, displaced);
    }
    serveQueue();
    return call;
  }

  synchronized void removeFromQueue(QueuedCall call) {
    PermitQueue calls = queue;
    if (calls != null && refuseQueuedCall(calls, call)) {
      serveQueue();
    }
  }

  /** Refuses the queued calls that have timed out, and grants the free permits to the others. */
  synchronized void serveQueue() {
    PermitQueue calls = queue;
    if (calls == null) {
      return;
    }
    long nowMicros = limiter.getClock().nowMicros();
    while (!calls.isEmpty() && calls.getNextToExpire().getDeadlineMicros() <= nowMicros) {
      refuseQueuedCall(calls, calls.getNextToExpire());
    }
    while (!calls.isEmpty()) {
      QueuedCall call = calls.getNextToServe();
      ConcurrencyPermit permit = tryGrant(limiter.getSettings(), call.getPriority(), nowMicros);
      if (permit == null) {
        scheduleTimer(calls.getNextToExpire().getDeadlineMicros(), nowMicros);
        return;
      }
      calls.removeCall(call);
      call.endWait(permit);
    }
    queue = null;
  }

  /** Grants a permit to every queued call, whatever the limit. */
  synchronized void admitQueuedCalls() {
    PermitQueue calls = queue;
    while (calls != null && !calls.isEmpty()) {
      QueuedCall call = calls.getNextToServe();
      calls.removeCall(call);
      inFlightCount.incrementAndGet();
      call.endWait(this);
    }
    queue = null;
  }

  synchronized int getLimit() {
    return getLimit(limiter.getSettings(), Priority.NORMAL);
  }

  int getInFlightCount() {
    int count = inFlightCount.get();
    return count == RETIRED ? 0 : count;
  }

  /**
   * Permanently disables this counter if no call is in flight or queued, and returns whether it
   * did. This precedes eviction, so that a key never has two counters in use.
   */
  synchronized boolean retireIfIdle() {
    return queue == null && inFlightCount.compareAndSet(0, RETIRED);
  }

  boolean isRetired() {
    return inFlightCount.get() == RETIRED;
  }

  private synchronized @Nullable ConcurrencyPermit tryAcquireUnderLock(
      ConcurrencySettings settings, Priority priority, long nowMicros) {
    if (settings.hasPriorities()) {
      if (reserve == null) {
        reserve = new PriorityReserve();
      }
      reserve.recordArrival(priority, getUsedPermits(settings), getLimit(settings, priority));
    }
    PermitQueue calls = queue;
    boolean first = calls == null || priority.isHigherThan(calls.getNextToServe().getPriority());
    ConcurrencyPermit permit = first ? tryGrant(settings, priority, nowMicros) : null;
    if (permit == null && !settings.hasQueue()) {
      if (capacity != null) {
        capacity.recordRefusal(nowMicros);
      }
      if (reserve != null) {
        reserve.recordRefusal(getUsedPermits(settings), getLimit(settings, priority), nowMicros);
      }
    }
    return permit;
  }

  @GuardedBy("this")
  private @Nullable ConcurrencyPermit tryGrant(
      ConcurrencySettings settings, Priority priority, long nowMicros) {
    int threshold = getLimit(settings, priority);
    if (reserve != null) {
      threshold = reserve.computeThreshold(settings, priority, threshold, nowMicros);
    }
    boolean granted =
        settings.isAdaptive()
            ? getCapacity().getUsedPermits() < threshold && tryIncrementBelow(RETIRED)
            : tryIncrementBelow(threshold);
    if (!granted) {
      return null;
    }
    if (reserve != null) {
      reserve.recordAdmission();
    }
    if (!settings.isAdaptive()) {
      return this;
    }
    AdaptivePermit permit = new AdaptivePermit(nowMicros);
    getCapacity().addCall(permit);
    return permit;
  }

  private boolean tryIncrementBelow(int limit) {
    for (int count = inFlightCount.get(); count < limit; count = inFlightCount.get()) {
      if (inFlightCount.compareAndSet(count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Returns false if {@code call} was not queued. */
  @GuardedBy("this")
  private boolean refuseQueuedCall(PermitQueue calls, QueuedCall call) {
    if (!calls.removeCall(call)) {
      return false;
    }
    long nowMicros = limiter.getClock().nowMicros();
    if (capacity != null) {
      capacity.recordRefusal(nowMicros);
    }
    if (reserve != null && call.getDeadlineMicros() <= nowMicros) {
      reserve.recordQueueTimeout(call.getPriority(), nowMicros);
    }
    call.endWait(null);
    return true;
  }

  @GuardedBy("this")
  private void scheduleTimer(long deadlineMicros, long nowMicros) {
    if (deadlineMicros < timerMicros) {
      timerMicros = deadlineMicros;
      limiter.getClock().schedule(deadlineMicros - nowMicros, () -> onTimer(deadlineMicros));
    }
  }

  private synchronized void onTimer(long deadlineMicros) {
    if (timerMicros == deadlineMicros) {
      timerMicros = NO_TIMER;
      serveQueue();
    }
  }

  @GuardedBy("this")
  private int getLimit(ConcurrencySettings settings, Priority priority) {
    return settings.isAdaptive() ? getCapacity().getLimit(priority) : settings.max();
  }

  @GuardedBy("this")
  private int getUsedPermits(ConcurrencySettings settings) {
    return settings.isAdaptive() ? getCapacity().getUsedPermits() : getInFlightCount();
  }

  @GuardedBy("this")
  private AdaptiveCapacity getCapacity() {
    if (capacity == null) {
      capacity = new AdaptiveCapacity();
    }
    return capacity;
  }

  private final class AdaptivePermit extends AdaptiveCapacity.TrackedCall
      implements ConcurrencyPermit {
    AdaptivePermit(long admittedMicros) {
      super(admittedMicros);
    }

    @Override
    public void release() {
      synchronized (InFlightCounter.this) {
        getCapacity().excludeCall(this);
      }
      InFlightCounter.this.release();
    }

    @Override
    public void complete(long startMicros, boolean failed) {
      long nowMicros = limiter.getClock().nowMicros();
      synchronized (InFlightCounter.this) {
        getCapacity().endLatency(this, startMicros, nowMicros, failed);
        getCapacity().excludeCall(this);
      }
      InFlightCounter.this.release();
    }

    @Override
    public void endLatency(long startMicros, boolean failed) {
      long nowMicros = limiter.getClock().nowMicros();
      synchronized (InFlightCounter.this) {
        getCapacity().endLatency(this, startMicros, nowMicros, failed);
        serveQueue();
      }
    }

    @Override
    public void setRoute(int route) {
      synchronized (InFlightCounter.this) {
        if (getCapacity().setRoute(this, route)) {
          serveQueue();
        }
      }
    }

    @Override
    public void markStream() {
      synchronized (InFlightCounter.this) {
        getCapacity().excludeCall(this);
        serveQueue();
      }
    }
  }
}
