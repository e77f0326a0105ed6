package dev.weir.rules.limit.shared;

import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores the counts that several processes share. It decides by its own clock, so the processes'
 * clocks need not agree.
 */
public interface LimitStore {
  /** The process count until the store has been reached once. */
  int UNKNOWN_PROCESS_COUNT = 0;

  /** Returns the identifier of a key's state in the store. It does not reveal {@code key}. */
  byte[] getAddress(Rule rule, Limit limit, String key);

  /**
   * Adds the count and the ban that Weir 0.1.0 stored under the legacy spelling of {@code key} to
   * its canonical key, at most once. It never blocks, and later requests for that key see the
   * result.
   */
  default void carryOverCounts(Rule rule, Limit limit, LimitParameters parameters, CallKey key) {}

  /**
   * Stores {@code label}, by which the {@code bans} command shows the banned key at {@code
   * address}. It never blocks, and may have no effect.
   */
  default void labelBan(byte[] address, String label) {}

  /**
   * Queues a request. It runs at most once, in order with the other requests for its address.
   *
   * @param callback receives the response, or null if the request or its response was lost. It is
   *     never called from inside this method, whose caller holds a lock that the callback acquires.
   */
  void enqueueRequest(PermitRequest request, Consumer<@Nullable PermitResponse> callback);

  /** Sends the queued requests as a batch. It never blocks, and is very cheap if there are none. */
  void flush();

  /**
   * Returns false during an outage of the server that owns {@code address}. This alone defines an
   * outage: a call waits for its response for as long as this returns true.
   */
  boolean isAvailable(byte[] address);

  /**
   * Starts an outage of the server that owns {@code address}, unless one is in progress. A call
   * that stops waiting although {@link #isAvailable} is true calls this, so that {@code on-failure}
   * never decides a call unreported. It must not block or log on the calling thread, which holds a
   * lock.
   */
  void declareOutage(byte[] address, String cause);

  /** Returns true if the store will never be available again. */
  boolean isClosed();

  /**
   * Returns how long a response may be outstanding, not counting pauses, before an outage starts.
   */
  long getTimeoutMicros();

  /**
   * Returns the last known number of processes that share {@code limit}, or {@link
   * #UNKNOWN_PROCESS_COUNT}.
   */
  int getProcessCount(Limit limit);
}
