package dev.weir.agent.hook.library.jdbc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.hook.HeldConnections;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Admission;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One borrowing of a connection, from the decision until the pool has the connection back. */
final class Borrow {
  private static final Map<Object, Borrow> OPEN_BY_ENTRY = new ConcurrentHashMap<>();

  /** A pool may close a failed connection at once, before the application rolls it back. */
  private static final Map<Object, DatabasePolicy> FAILED_BY_ENTRY =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** A driver can lose a cancellation that it sends before the statement has arrived. */
  private static final long MIN_STATEMENT_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final DatabasePolicy policy;
  private final Admission admission;
  private final HeldConnections heldConnections = HeldConnections.ofCurrentThread();

  /** Only the thread that uses the connection accesses it. */
  private long statementTimeoutNanos;

  private volatile boolean cancelledByApplication;

  @GuardedBy("this")
  private @Nullable Throwable failure;

  /**
   * One for the open borrow, and one for each operation in progress. A pool may evict the entry
   * inside the operation that fails, and the outcome must include that failure.
   */
  @GuardedBy("this")
  private int referenceCount = 1;

  private Borrow(DatabasePolicy policy, Admission admission, long remainingNanos) {
    this.policy = policy;
    this.admission = admission;
    statementTimeoutNanos =
        Math.min(policy.timeoutNanos(), Math.max(remainingNanos, MIN_STATEMENT_TIMEOUT_NANOS));
  }

  static boolean isAnyOpen() {
    return !OPEN_BY_ENTRY.isEmpty();
  }

  /** {@code remainingNanos} is what the wait for the connection has left of the timeout. */
  static void open(Object entry, DatabasePolicy policy, Admission admission, long remainingNanos) {
    Borrow borrow = new Borrow(policy, admission, remainingNanos);
    borrow.heldConnections.add();
    if (OPEN_BY_ENTRY.putIfAbsent(entry, borrow) != null) {
      // Within a transaction, the pool has returned the entry that is already borrowed.
      borrow.heldConnections.remove();
      admission.complete(CallOutcome.abandoned());
    }
  }

  /** Ends the borrow of {@code entry}, if it has one. */
  static void close(Object entry) {
    Borrow borrow = OPEN_BY_ENTRY.remove(entry);
    if (borrow != null) {
      borrow.release();
    }
  }

  /** Returns the open borrow of {@code entry}, if any. The caller must {@link #release} it. */
  static @Nullable Borrow retain(Object entry) {
    Borrow borrow = OPEN_BY_ENTRY.get(entry);
    return borrow != null && borrow.tryRetain() ? borrow : null;
  }

  /** Returns whether {@code entry} has an open borrow other than {@code borrow}. */
  static boolean isBorrowedByAnother(Object entry, @Nullable Borrow borrow) {
    Borrow openBorrow = OPEN_BY_ENTRY.get(entry);
    return openBorrow != null && !openBorrow.equals(borrow);
  }

  /** Returns the policy under which {@code entry} last failed, or null if it has not. */
  static @Nullable DatabasePolicy findFailedPolicy(Object entry) {
    return FAILED_BY_ENTRY.get(entry);
  }

  DatabasePolicy getPolicy() {
    return policy;
  }

  /**
   * Returns the next statement's timeout, or 0 if it has none. The first statement shares its
   * timeout with the wait for the connection.
   */
  long takeStatementTimeoutNanos() {
    long timeoutNanos = statementTimeoutNanos;
    statementTimeoutNanos = policy.timeoutNanos();
    return timeoutNanos;
  }

  /** Exempts the current operation's error from being a failure. */
  void setCancelledByApplication(boolean cancelled) {
    cancelledByApplication = cancelled;
  }

  boolean isCancelledByApplication() {
    return cancelledByApplication;
  }

  synchronized boolean hasFailed() {
    return failure != null;
  }

  void recordFailure(Object entry, Throwable cause) {
    FAILED_BY_ENTRY.put(entry, policy);
    synchronized (this) {
      failure = cause;
    }
  }

  void release() {
    Throwable cause;
    synchronized (this) {
      if (--referenceCount > 0) {
        return;
      }
      cause = failure;
    }
    heldConnections.remove();
    admission.complete(cause == null ? CallOutcome.returned() : CallOutcome.failed(cause));
  }

  private synchronized boolean tryRetain() {
    if (referenceCount == 0) {
      return false;
    }
    referenceCount++;
    return true;
  }
}
