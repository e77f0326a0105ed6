package dev.weir.agent.hook;

import org.jspecify.annotations.Nullable;

/**
 * Finds the inbound request that the calling thread works on, for a server that propagates a
 * context of its own between threads. Register it with {@link RequestLocators}.
 */
public interface RequestLocator {
  /** Returns the request for an inner layer to join, or null if the thread has none. */
  @Nullable InboundRequest findRequest();

  /** Returns the scope for {@code method} rules, or null if the thread has no open request. */
  @Nullable RequestScope findScope();
}
