package dev.weir.agent.hook.library.vertx;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Hooks the HTTP servers of Vert.x, its router, and the parts of Quarkus that run on them. */
public final class VertxModule extends HookModule {
  private static final String LIBRARY = "Vert.x server";
  private static final String HANDLER_HOOK = "RequestHandlerHook";
  private static final String FLOW_HOOK = "RequestFlowHook";
  private static final String COMMIT_HOOK = "ResponseCommitHook";
  private static final String END_HOOK = "ExchangeEndHook";
  private static final String REFUSAL_HOOK = "RouterRefusalHook";
  private static final String IMPL = "io.vertx.core.http.impl.";

  @Override
  public List<HookPoint> getHookPoints() {
    List<HookPoint> points = new ArrayList<>();
    // Vert.x 5.1 renamed the classes of both protocols.
    addHttp1(points, IMPL + "Http1xServer");
    addHttp1(points, IMPL + "http1.Http1Server");
    addHttp2(points, IMPL + "Http2ServerRequest", IMPL + "Http2ServerResponse");
    addHttp2(points, IMPL + "HttpServerRequestImpl", IMPL + "HttpServerResponseImpl");
    Collections.addAll(
        points,
        newHookPoint(LIBRARY, HANDLER_HOOK, IMPL + "Http2ServerRequest", "dispatch"),
        newHookPoint(
            LIBRARY, HANDLER_HOOK, IMPL + "tcp.HttpServerConnectionHandler", "requestHandler"),
        newHookPoint(
            LIBRARY, "ContextRefusalHook", "io.vertx.core.impl.ContextImpl", "reportException"),
        newHookPoint(
            LIBRARY, "RouteHandlerHook", "io.vertx.ext.web.impl.RouteState", "handleContext"),
        newHookPoint(
            LIBRARY,
            REFUSAL_HOOK,
            "io.vertx.ext.web.impl.RoutingContextImplBase",
            "unhandledFailure"),
        newHookPoint(
            LIBRARY,
            REFUSAL_HOOK,
            "io.vertx.ext.web.handler.impl.ErrorHandlerImpl",
            "handle(Lio/vertx/"),
        newHookPoint(
            LIBRARY,
            REFUSAL_HOOK,
            "io.quarkus.vertx.http.runtime.QuarkusErrorHandler",
            "handle(Lio/vertx/"),
        newHookPoint(
            "Quarkus REST",
            "QuarkusRestHook",
            "org.jboss.resteasy.reactive.server.handlers.InvocationHandler",
            "handle(Lorg/jboss/resteasy/reactive/server/"));
    return points;
  }

  /** A process that has only a Vert.x client loads the context's class too. */
  @Override
  protected boolean isListed(String hookClassName) {
    return !hookClassName.endsWith("RefusalHook");
  }

  private void addHttp1(List<HookPoint> points, String classNamePrefix) {
    String request = classNamePrefix.concat("Request");
    String response = classNamePrefix.concat("Response");
    Collections.addAll(
        points,
        newHookPoint(LIBRARY, HANDLER_HOOK, request, "handleBegin"),
        newHookPoint(
            LIBRARY,
            FLOW_HOOK,
            request,
            "pause()Lio/vertx/core/http/",
            "fetch(J)Lio/vertx/core/http/"),
        newHookPoint(LIBRARY, COMMIT_HOOK, response, "prepareHeaders"),
        newHookPoint(LIBRARY, END_HOOK, response, "handleClosed", "netSocket"),
        newHookPoint(
            LIBRARY,
            END_HOOK,
            classNamePrefix.concat("Connection"),
            "responseComplete",
            "handleException",
            "handleClosed"));
  }

  private void addHttp2(List<HookPoint> points, String request, String response) {
    Collections.addAll(
        points,
        newHookPoint(
            LIBRARY,
            FLOW_HOOK,
            request,
            "pause()Lio/vertx/core/http/",
            "fetch(J)Lio/vertx/core/http/"),
        newHookPoint(LIBRARY, END_HOOK, request, "handleReset", "handleException"),
        newHookPoint(LIBRARY, COMMIT_HOOK, response, "prepareHeaders"),
        newHookPoint(
            LIBRARY,
            END_HOOK,
            response,
            "handleClose",
            "write(Lio/netty/buffer/ByteBuf;Z",
            "write(Lio/vertx/core/buffer/Buffer;Z"));
  }
}
