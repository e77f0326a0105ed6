package dev.weir.agent.hook;

import dev.weir.rules.call.Call;
import org.jspecify.annotations.Nullable;

/**
 * Gives {@code method} rules the sources of the inbound request that the current thread is
 * handling. A layer binds the scope while it runs application code, and then restores the previous
 * one.
 */
public final class RequestScope {
  private static final ThreadLocal<@Nullable RequestScope> CURRENT = new ThreadLocal<>();

  private final InboundResponse response;
  private final Call call;

  /** Restores the thread's {@code previous} scope when closed. */
  public record Binding(@Nullable RequestScope previous) implements AutoCloseable {
    @Override
    public void close() {
      if (previous == null) {
        CURRENT.remove();
      } else {
        CURRENT.set(previous);
      }
    }
  }

  RequestScope(InboundResponse response, Call call) {
    this.response = response;
    this.call = call;
  }

  /** Returns the scope that is bound to the calling thread or in its server's context, or null. */
  public static @Nullable RequestScope findCurrent() {
    RequestScope scope = CURRENT.get();
    if (scope == null) {
      // The lookup has created an entry.
      CURRENT.remove();
      return RequestLocators.findScope();
    }
    return scope;
  }

  /** Binds this scope to the calling thread, which must close the result. */
  public Binding bind() {
    Binding binding = new Binding(CURRENT.get());
    CURRENT.set(this);
    return binding;
  }

  /** Returns the request's sources. Unless the scope is bound, check {@link #hasEnded} first. */
  public Call getCall() {
    return call;
  }

  /** Returns true once the server may have recycled the request's objects for another request. */
  public boolean hasEnded() {
    return response.hasEnded();
  }

  InboundResponse getResponse() {
    return response;
  }
}
