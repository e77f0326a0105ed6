package dev.weir.agent.hook.library.jdbc;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.watchdog.Watchdog;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Applies the timeout to a call on a borrowed connection or its statement, and records failures.
 */
public final class OperationHook implements Hook<OperationHook.Operation> {
  private static final Map<String, OperationType> TYPES_BY_METHOD = new HashMap<>();

  private enum OperationType {
    STATEMENT,
    CANCEL,
    CONNECTION,
    ROLLBACK
  }

  static {
    JdbcModule.STATEMENT_METHODS.forEach(
        name -> TYPES_BY_METHOD.put(name, OperationType.STATEMENT));
    JdbcModule.CONNECTION_METHODS.forEach(
        name -> TYPES_BY_METHOD.put(name, OperationType.CONNECTION));
    TYPES_BY_METHOD.put("close", OperationType.CONNECTION);
    TYPES_BY_METHOD.put("transactionCommit", OperationType.CONNECTION);
    TYPES_BY_METHOD.put("cancel", OperationType.CANCEL);
    TYPES_BY_METHOD.put("rollback", OperationType.ROLLBACK);
    TYPES_BY_METHOD.put("transactionRollback", OperationType.ROLLBACK);
  }

  private final PoolAdapter adapter;

  /** Null if the woven method is {@link java.lang.reflect.InvocationHandler#invoke}. */
  private final @Nullable OperationType fixedType;

  public OperationHook(HookContext context) throws ReflectiveOperationException {
    adapter = PoolAdapter.of(context);
    fixedType = TYPES_BY_METHOD.get(context.getMethodName());
  }

  @Override
  public @Nullable Operation onEnter(Invocation invocation) throws Throwable {
    OperationType type =
        fixedType != null
            ? fixedType
            : TYPES_BY_METHOD.get(((Method) invocation.getArgument(1)).getName());
    boolean isRollback = type == OperationType.ROLLBACK;
    // An armed watchdog means a nested wrapper, or the watchdog's own cancellation.
    if (type == null || !(isRollback || Borrow.isAnyOpen()) || Watchdog.isArmed()) {
      return null;
    }
    Object entry = adapter.findEntry(invocation.getReceiver());
    if (entry == null) {
      return null;
    }
    Object wrapper = fixedType != null ? invocation.getReceiver() : invocation.getArguments()[0];
    Borrow borrow = Borrow.retain(entry);
    if (borrow == null) {
      return isRollback ? new Operation(type, wrapper, entry, null) : null;
    }
    if (type == OperationType.CANCEL) {
      borrow.setCancelledByApplication(true);
      borrow.release();
      return null;
    }
    Operation operation = new Operation(type, wrapper, entry, borrow);
    if (borrow.isCancelledByApplication()) {
      borrow.setCancelledByApplication(false);
    }
    long timeoutNanos =
        type == OperationType.STATEMENT
            ? borrow.takeStatementTimeoutNanos()
            : borrow.getPolicy().timeoutNanos();
    if (timeoutNanos > 0) {
      operation.watchdog = Watchdog.armForCall(timeoutNanos, operation);
    }
    return operation;
  }

  @Override
  public void onExit(Invocation invocation, Operation operation) throws Throwable {
    Throwable error = invocation.getThrown();
    Borrow borrow = operation.borrow;
    if (borrow == null) {
      DatabasePolicy policy = error == null ? null : Borrow.findFailedPolicy(operation.entry);
      if (policy != null && error != null) {
        policy.markFailure(error, /* timedOut= */ false);
      }
      return;
    }
    try {
      Watchdog.Result result =
          operation.watchdog == null ? Watchdog.Result.IN_TIME : operation.watchdog.disarm();
      boolean timedOut = result != Watchdog.Result.IN_TIME;
      if (error != null && (timedOut || isFailure(error, operation, borrow))) {
        borrow.recordFailure(operation.entry, error);
        borrow.getPolicy().markFailure(error, timedOut);
      }
    } finally {
      borrow.release();
    }
  }

  /** Frameworks throw a failed rollback's exception in place of the failure that caused it. */
  private static boolean isFailure(Throwable error, Operation operation, Borrow borrow) {
    return (operation.type == OperationType.ROLLBACK && borrow.hasFailed())
        || (error instanceof SQLException sqlError
            && !borrow.isCancelledByApplication()
            && SqlErrors.isDatabaseFailure(sqlError));
  }

  /** One call in progress. */
  final class Operation implements Watchdog.Cancellable {
    private final OperationType type;
    private final @Nullable Object wrapper;
    private final Object entry;

    /** Null for a rollback after the borrow has ended. */
    private final @Nullable Borrow borrow;

    private @Nullable Watchdog watchdog;

    private Operation(
        OperationType type, @Nullable Object wrapper, Object entry, @Nullable Borrow borrow) {
      this.type = type;
      this.wrapper = wrapper;
      this.entry = entry;
      this.borrow = borrow;
    }

    @Override
    public void cancel() {
      try {
        if (type == OperationType.STATEMENT && wrapper instanceof Statement statement) {
          statement.cancel();
        }
      } catch (SQLException e) {
        // The watchdog closes the connection if the statement continues.
      }
    }

    @Override
    public void markBroken() {
      try {
        if (!Borrow.isBorrowedByAnother(entry, borrow)) {
          adapter.markBroken(entry);
        }
      } catch (Throwable e) {
        throw new IllegalStateException("Cannot mark a pool's connection as broken", e);
      }
    }

    @Override
    public boolean isPostgres() {
      try {
        Object connection = adapter.findDriverConnection(entry);
        return connection != null && connection.getClass().getName().contains("org.postgresql.");
      } catch (Throwable e) {
        throw new IllegalStateException("Cannot read a pool's connection", e);
      }
    }

    /** A wrapper's {@code abort} may return the entry to the pool while the call still uses it. */
    @Override
    public void abort() {
      try {
        if (!Borrow.isBorrowedByAnother(entry, borrow)
            && adapter.findDriverConnection(entry) instanceof Connection connection) {
          connection.abort(Runnable::run);
        }
      } catch (SQLException | AbstractMethodError e) {
        // The connection is already closed, or its driver has no other way to end the call.
      } catch (Throwable e) {
        throw new IllegalStateException("Cannot abort a pool's connection", e);
      }
    }
  }
}
