package dev.weir.agent.hook.library.helidon;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.helidon.webserver.ConnectionContext;
import io.helidon.webserver.http.RoutingRequest;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs after the filters, and decides the rules that use {@code user}. Helidon Security and JAX-RS
 * authenticate in a route's handler, so if the request will pass one, their hook decides instead.
 */
public final class HelidonRoutingHook implements Hook<Boolean> {
  private static final String PACKAGE = "io.helidon.webserver.http.";
  private static final List<String> AUTHENTICATOR_PREFIXES =
      List.of(
          "io.helidon.webserver.http.SecureHandler",
          "io.helidon.webserver.security.SecurityHandler",
          "io.helidon.microprofile.server.JaxRsService",
          "io.helidon.jersey.webserver.JaxRsService");

  private final HookContext context;
  private final FieldReader connectionField = new FieldReader("ctx");
  private final FieldReader requestField = new FieldReader("request");
  private final FieldReader responseField = new FieldReader("response");
  private final FieldReader routeField;
  private final MethodHandle createCrawler;
  private final MethodHandle hasNextItem;
  private final MethodHandle getNextHandler;

  public HelidonRoutingHook(HookContext context) throws ReflectiveOperationException {
    this.context = context;
    boolean isUpgrade = context.getDeclaringClass().getName().endsWith("$UpgradeRoutingExecutor");
    routeField = new FieldReader(isUpgrade ? "protocolUpgradeRoute" : "rootRoute");
    createCrawler =
        findMethod("ServiceRoute", "crawler", ConnectionContext.class, RoutingRequest.class);
    hasNextItem = findMethod("RouteCrawler", "hasNext");
    getNextHandler =
        MethodHandles.filterReturnValue(
            findMethod("RouteCrawler", "next"), findMethod("RouteCrawler$CrawlerItem", "handler"));
  }

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) throws Throwable {
    HelidonExchange exchange =
        context.getEngine().isStageActive(DecisionStage.USER)
            ? HelidonExchange.findCurrent()
            : null;
    if (exchange == null) {
      return null;
    }
    Object executor = invocation.getReceiver();
    ServerRequest request = (ServerRequest) readField(requestField, executor);
    if (exchange.isAwaitingUser()) {
      exchange.expectAuthenticators(countAuthenticators(executor, request));
    }
    SyntheticResponse refusal = exchange.decideUserStageIfReady();
    if (refusal != null) {
      HelidonRefusalWriter.writeRefusal(
          refusal, request, (RoutingResponse) readField(responseField, executor), invocation, null);
    }
    return null;
  }

  /** Matches the routes without running their handlers. */
  private int countAuthenticators(Object executor, ServerRequest request) throws Throwable {
    Object crawler =
        createCrawler.invoke(
            readField(routeField, executor), readField(connectionField, executor), request);
    int count = 0;
    while (hasNextHandler(crawler)) {
      Object handler = getNextHandler.invoke(crawler);
      for (String prefix : AUTHENTICATOR_PREFIXES) {
        count += handler.getClass().getName().startsWith(prefix) ? 1 : 0;
      }
    }
    return count;
  }

  private boolean hasNextHandler(Object crawler) throws Throwable {
    try {
      return (boolean) hasNextItem.invoke(crawler);
    } catch (RuntimeException invalidRequest) {
      // Helidon's own routing fails at the same route.
      return false;
    }
  }

  private Object readField(FieldReader field, Object executor) {
    return requireNonNull(field.getValue(executor, context));
  }

  private MethodHandle findMethod(String className, String name, Class<?>... parameterTypes)
      throws ReflectiveOperationException {
    Class<?> type =
        Class.forName(PACKAGE + className, false, context.getDeclaringClass().getClassLoader());
    return context.getPrivateLookup(type).unreflect(type.getDeclaredMethod(name, parameterTypes));
  }
}
