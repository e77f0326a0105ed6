package dev.weir.agent.hook;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Counts the database connections that one thread holds. Those that a request's handler leaves open
 * are leaks, which must not exempt the thread's later requests from refusals.
 */
public final class HeldConnections {
  private static final ThreadLocal<@Nullable HeldConnections> CURRENT = new ThreadLocal<>();

  /** Another thread may return a connection, so the count is atomic. */
  private final AtomicInteger count = new AtomicInteger();

  /** Of the request that borrowed the first one, if any. Only the owning thread accesses it. */
  private @Nullable WeakReference<InboundResponse> response;

  private HeldConnections() {}

  public static HeldConnections ofCurrentThread() {
    HeldConnections held = CURRENT.get();
    if (held == null || (held.isAnyHeld() && held.isLeaked())) {
      held = new HeldConnections();
      CURRENT.set(held);
    }
    return held;
  }

  public boolean isAnyHeld() {
    return count.get() > 0;
  }

  public void add() {
    if (count.getAndIncrement() == 0) {
      RequestScope scope = RequestScope.findCurrent();
      response = scope == null ? null : new WeakReference<>(scope.getResponse());
    }
  }

  public void remove() {
    count.decrementAndGet();
  }

  /** A handler may outlive its request: it has responded early, or its client has left. */
  private boolean isLeaked() {
    if (response == null) {
      return false;
    }
    InboundResponse reachable = response.get();
    if (reachable != null && !reachable.hasEnded()) {
      return false;
    }
    RequestScope scope = RequestScope.findCurrent();
    return scope == null || !scope.getResponse().equals(reachable);
  }
}
