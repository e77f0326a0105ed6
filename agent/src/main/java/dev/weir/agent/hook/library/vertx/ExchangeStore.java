package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.RequestLocator;
import dev.weir.agent.hook.RequestLocators;
import dev.weir.agent.hook.RequestScope;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a request's {@link VertxExchange} in the local data of its Vert.x context. Vert.x creates a
 * context for each request, and it follows the request to callbacks and worker threads.
 */
final class ExchangeStore implements RequestLocator {
  private static final String KEY = "dev.weir.vertx";
  private static final Class<?> CONTEXT_TYPE = loadInternalContextType();
  private static final MethodHandle GET_LOCAL_DATA = findLocalDataGetter();

  /** Null until the first exchange is stored, so that a lookup allocates no local data before. */
  private static volatile @Nullable ExchangeStore locator;

  private ExchangeStore() {}

  static void storeExchange(Context requestContext, VertxExchange exchange) {
    if (locator == null) {
      registerLocator();
    }
    getLocalData(requestContext).put(KEY, exchange);
  }

  /** Returns false if no request has been guarded yet. */
  static boolean isUsed() {
    return locator != null;
  }

  /** Returns the exchange in {@code context}; null if there is none, or no context. */
  static @Nullable VertxExchange findExchange(@Nullable Object context) {
    return context != null
            && isUsed()
            && getLocalData(context).get(KEY) instanceof VertxExchange exchange
        ? exchange
        : null;
  }

  static @Nullable VertxExchange findCurrentExchange() {
    return findExchange(Vertx.currentContext());
  }

  @Override
  public @Nullable InboundRequest findRequest() {
    VertxExchange exchange = findCurrentExchange();
    return exchange == null ? null : exchange.getInboundRequest();
  }

  @Override
  public @Nullable RequestScope findScope() {
    VertxExchange exchange = findCurrentExchange();
    return exchange == null ? null : exchange.createScope();
  }

  private static synchronized void registerLocator() {
    if (locator == null) {
      ExchangeStore created = new ExchangeStore();
      RequestLocators.register(created);
      locator = created;
    }
  }

  @SuppressWarnings("unchecked") // The getter returns a ConcurrentMap<Object, Object>.
  private static Map<Object, Object> getLocalData(Object context) {
    try {
      return (Map<Object, Object>) GET_LOCAL_DATA.invokeExact(context);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot read the local data of " + context, e);
    }
  }

  /** The name is relative, because Vert.x may have been relocated. Vert.x 5 moved the type. */
  private static Class<?> loadInternalContextType() {
    for (String suffix : List.of(".internal.ContextInternal", ".impl.ContextInternal")) {
      try {
        return Class.forName(
            Context.class.getPackageName() + suffix, false, Context.class.getClassLoader());
      } catch (ClassNotFoundException absentInThisVersion) {
        // The loop continues with the next name.
      }
    }
    throw new LinkageError("Vert.x has no class ContextInternal");
  }

  private static MethodHandle findLocalDataGetter() {
    try {
      return MethodHandles.publicLookup()
          .unreflect(CONTEXT_TYPE.getMethod("localContextData"))
          .asType(MethodType.methodType(Map.class, Object.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(CONTEXT_TYPE + " has no accessible method localContextData", e);
    }
  }
}
