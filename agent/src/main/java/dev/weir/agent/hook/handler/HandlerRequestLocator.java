package dev.weir.agent.hook.handler;

import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.RequestLocator;
import dev.weir.agent.hook.RequestLocators;
import dev.weir.agent.hook.RequestScope;
import org.jspecify.annotations.Nullable;

/**
 * Passes a request from a server's own handlers to a layer that they call on the same thread. The
 * two may have no request attribute in common.
 */
final class HandlerRequestLocator implements RequestLocator {
  static final HandlerRequestLocator INSTANCE = new HandlerRequestLocator();

  static {
    RequestLocators.register(INSTANCE);
  }

  private final ThreadLocal<@Nullable InboundRequest> currentRequest;

  @SuppressWarnings("ThreadLocalUsage") // There is one instance.
  private HandlerRequestLocator() {
    currentRequest = new ThreadLocal<>();
  }

  /** Binds {@code request} to the calling thread, and returns the one to restore afterwards. */
  @Nullable InboundRequest replaceRequest(@Nullable InboundRequest request) {
    InboundRequest previous = currentRequest.get();
    currentRequest.set(request);
    return previous;
  }

  @Override
  public @Nullable InboundRequest findRequest() {
    return currentRequest.get();
  }

  /** A handler's scope is bound to its thread, so it needs no locator. */
  @Override
  public @Nullable RequestScope findScope() {
    return null;
  }
}
