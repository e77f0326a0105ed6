package dev.weir.agent.body;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that precede a request's input stream, on a server that cannot push them back. Hooks on the
 * stream find this object in a request attribute. They may be in another class loader than the hook
 * that has read the bytes.
 */
public final class ReplayedInput {
  public static final String ATTRIBUTE = "dev.weir.input";

  private static final AtomicInteger OPEN_COUNT = new AtomicInteger();

  private final AtomicBoolean open = new AtomicBoolean(true);

  @GuardedBy("this")
  private final ByteBuffer bytes;

  @GuardedBy("this")
  private @Nullable Runnable endOfInputAction;

  public ReplayedInput(byte[] bytes) {
    this.bytes = ByteBuffer.wrap(bytes);
    OPEN_COUNT.incrementAndGet();
  }

  /** Returns false if no request has an instance, so that hooks need not look for one. */
  public static boolean isAnyOpen() {
    return OPEN_COUNT.get() > 0;
  }

  public synchronized int getRemaining() {
    return bytes.remaining();
  }

  /** Moves as many bytes as fit to {@code destination}, and returns their count. */
  public synchronized int read(ByteBuffer destination) {
    int count = Math.min(bytes.remaining(), destination.remaining());
    destination.put(bytes.array(), bytes.position(), count);
    bytes.position(bytes.position() + count);
    return count;
  }

  /** Stores {@code action} for {@link #takeEndOfInputAction}, unless all bytes have been read. */
  public synchronized boolean tryDeferEndOfInput(Runnable action) {
    if (bytes.hasRemaining()) {
      endOfInputAction = action;
    }
    return bytes.hasRemaining();
  }

  /** Removes and returns the deferred action, if there is one. */
  public synchronized @Nullable Runnable takeEndOfInputAction() {
    Runnable action = endOfInputAction;
    endOfInputAction = null;
    return action;
  }

  /** Called when the request has ended, possibly more than once. */
  public void close() {
    if (open.getAndSet(false)) {
      OPEN_COUNT.decrementAndGet();
    }
  }
}
