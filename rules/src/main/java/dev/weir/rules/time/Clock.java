package dev.weir.rules.time;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A time source that can also schedule tasks and block threads. All values are in microseconds. */
public interface Clock {
  long MICROS_PER_MILLI = 1_000;
  long MICROS_PER_SECOND = 1_000_000;

  /** Returns a monotonic time. It starts near the wall-clock time, so it is always positive. */
  long nowMicros();

  /**
   * Returns the value to add to {@link #nowMicros} to get the time since the epoch. It changes when
   * the wall clock is set.
   */
  long getWallOffsetMicros();

  /** Returns the time since the epoch on the wall clock. */
  default long nowEpochMicros() {
    return nowMicros() + getWallOffsetMicros();
  }

  /** Runs {@code task} after a delay. All tasks share one thread, so it must return quickly. */
  void schedule(long delayMicros, Runnable task);

  /** Blocks until {@code event} completes or {@link #nowMicros} reaches {@code deadlineMicros}. */
  void awaitUntil(CompletableFuture<?> event, long deadlineMicros) throws InterruptedException;

  /**
   * Like {@link #awaitUntil}, but cheaper for a {@code response} that nearly always arrives within
   * milliseconds. It may overrun the deadline while a scheduled task blocks, so {@code response}
   * must complete or fail without that thread.
   */
  default void awaitResponse(CompletableFuture<?> response, long deadlineMicros)
      throws InterruptedException {
    awaitUntil(response, deadlineMicros);
  }

  static long toMicros(Duration duration) {
    return TimeUnit.MICROSECONDS.convert(duration);
  }
}
