package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/**
 * Hooks Micronaut before the application's filters, after them for {@code user}, and where its
 * Netty server reports a request's events.
 */
public final class MicronautModule extends HookModule {
  private static final String LIBRARY = "Micronaut";
  private static final String REQUEST_HOOK = "MicronautRequestHook";
  private static final String EVENT_HOOK = "NettyEventHook";
  private static final String LIFECYCLE = "io.micronaut.http.server.RequestLifecycle";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(LIBRARY, REQUEST_HOOK, LIFECYCLE, "normalFlow(Lio/micronaut/http/"),
        newHookPoint(
            LIBRARY,
            REQUEST_HOOK,
            "io.micronaut.http.server.netty.websocket.NettyServerWebSocketUpgradeHandler$WebsocketRequestLifecycle",
            "handle"),
        newHookPoint(LIBRARY, "MicronautUserHook", LIFECYCLE, "executeRoute"),
        newHookPoint(
            LIBRARY, "WebSocketUserHook", LIFECYCLE, "runWithFilters", "runWithPreMatchingFilters"),
        newHookPoint(
            LIBRARY,
            "MicronautRefusalHook",
            "io.micronaut.http.server.RouteExecutor",
            "createDefaultErrorResponse"),
        newHookPoint(
            LIBRARY, "RoutePublisherHook", "io.micronaut.web.router.AbstractRouteMatch", "execute"),
        newHookPoint(
            LIBRARY,
            EVENT_HOOK,
            "io.micronaut.http.server.netty.RoutingInBoundHandler",
            "writeResponse",
            "closeConnectionIfError",
            "responseWritten"),
        newHookPoint(
            LIBRARY,
            EVENT_HOOK,
            "io.micronaut.http.server.netty.handler.PipeliningServerHandler$StreamingInboundHandler",
            "handleUpstreamError"),
        newHookPoint(
            LIBRARY,
            EVENT_HOOK,
            "io.micronaut.http.server.netty.handler.MultiplexedServerHandler$MultiplexedStream",
            "onRstStreamRead"));
  }

  @Override
  protected boolean isListed(String hookClassName) {
    return hookClassName.endsWith(REQUEST_HOOK);
  }
}
