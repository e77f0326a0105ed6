package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/**
 * Hooks Helidon around the application's filters, after its authentication for {@code user}, and
 * where each protocol reads the body and writes the response's headers.
 */
public final class HelidonModule extends HookModule {
  private static final String LIBRARY = "Helidon";
  private static final String REQUEST_HOOK = "HelidonRequestHook";
  private static final String ROUTING_HOOK = "HelidonRoutingHook";
  private static final String SECURITY_HOOK = "HelidonSecurityHook";
  private static final String HTTP1_RESPONSE = "io.helidon.webserver.http1.Http1ServerResponse";
  private static final String HTTP2_STREAM = "io.helidon.webserver.http2.Http2ServerStream";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(LIBRARY, REQUEST_HOOK, "io.helidon.webserver.http.Filters", "filter"),
        newHookPoint(
            LIBRARY,
            "HelidonRefusalHook",
            "io.helidon.webserver.http.ErrorHandlers",
            "unhandledError"),
        newHookPoint(
            LIBRARY, ROUTING_HOOK, "io.helidon.webserver.http.HttpRouting$RoutingExecutor", "call"),
        newHookPoint(
            LIBRARY,
            ROUTING_HOOK,
            "io.helidon.webserver.http.HttpRoutingImpl$RoutingExecutor",
            "call"),
        newHookPoint(
            LIBRARY,
            ROUTING_HOOK,
            "io.helidon.webserver.http.HttpRoutingImpl$UpgradeRoutingExecutor",
            "call"),
        newHookPoint(LIBRARY, SECURITY_HOOK, "io.helidon.webserver.http.SecureHandler", "doHandle"),
        newHookPoint(
            LIBRARY,
            SECURITY_HOOK,
            "io.helidon.webserver.security.SecurityHandler",
            "processSecurity"),
        newHookPoint(LIBRARY, "Http1CommitHook", HTTP1_RESPONSE, "nonEntityBytes"),
        newHookPoint(LIBRARY, "EventSinkHook", HTTP1_RESPONSE, "sink"),
        newHookPoint(
            LIBRARY, "Http2CommitHook", HTTP2_STREAM, "writeHeaders", "writeHeadersWithData"),
        newHookPoint(
            LIBRARY,
            "Http1BodyReadHook",
            "io.helidon.webserver.http1.Http1Connection",
            "readEntityFromPipeline"),
        newHookPoint(LIBRARY, "Http2BodyReadHook", HTTP2_STREAM, "readEntityFromPipeline"),
        newHookPoint(LIBRARY, "Http2DisconnectHook", HTTP2_STREAM, "rstStream"),
        newHookPoint(
            LIBRARY,
            "Http2DisconnectHook",
            "io.helidon.webserver.http2.Http2Connection",
            "doHandle"));
  }

  @Override
  protected boolean isListed(String hookClassName) {
    return hookClassName.endsWith(REQUEST_HOOK);
  }
}
