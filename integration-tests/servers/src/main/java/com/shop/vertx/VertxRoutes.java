package com.shop.vertx;

import com.shop.Shop;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.User;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.ErrorHandler;
import java.util.stream.Stream;

/** The routes for behaviour that is particular to Vert.x, under {@code /vertx}. */
@SuppressWarnings("FutureReturnValueIgnored") // A write fails only if the client has left.
final class VertxRoutes {
  private VertxRoutes() {}

  /** Handles {@code /vertx/plain} without {@code router}. */
  static void dispatchRequest(HttpServerRequest request, Router router) {
    if (request.path().equals("/vertx/plain")) {
      OnVertx.respondWithCall(request.response(), request.getParam("arg"));
    } else {
      router.handle(request);
    }
  }

  static void addRoutes(Vertx vertx, Router router) {
    addWildcardRoutes(vertx, router);
    router.route("/vertx/worker").blockingHandler(OnVertx::handleRequest);
    router
        .route("/vertx/error-page")
        .handler(OnVertx::handleRequest)
        .failureHandler(routing -> ErrorHandler.create(routing.vertx()).handle(routing));
    router
        .route("/vertx/own-handler")
        .handler(OnVertx::handleRequest)
        .failureHandler(routing -> routing.response().setStatusCode(418).end());
    router.route("/vertx/grpc").handler(VertxRoutes::respondAsGrpc);

    router.route("/vertx/users/two-routes").handler(VertxRoutes::authenticateLateUser);
    router.route("/vertx/users/two-routes").handler(OnVertx::handleRequest);
    router
        .route("/vertx/users/two-handlers")
        .handler(VertxRoutes::authenticateLateUser)
        .handler(OnVertx::handleRequest);
    router
        .route("/vertx/users/paused")
        .handler(routing -> {
          routing.request().pause();
          authenticateLateUser(routing);
        })
        .handler(routing ->
            routing
                .vertx()
                .setTimer(
                    50,
                    timerId -> {
                      OnVertx.handleRequest(routing);
                      routing.request().resume();
                    }));
  }

  private static void addWildcardRoutes(Vertx vertx, Router router) {
    router.route("/vertx/users/wildcard/*").handler(VertxRoutes::authenticateLateUser);
    router.route("/vertx/users/wildcard/:id").handler(OnVertx::handleRequest);
    router.route("/vertx/users/prefix/*").handler(VertxRoutes::authenticateLateUser);
    router.route("/vertx/users/prefix/*").handler(OnVertx::handleRequest);
    router
        .routeWithRegex("/vertx/users/regex/\\d+")
        .handler(VertxRoutes::authenticateLateUser)
        .handler(OnVertx::handleRequest);

    Router subRouter = Router.router(vertx);
    subRouter.route().handler(VertxRoutes::authenticateLateUser);
    subRouter.route("/inner/*").handler(OnVertx::handleRequest);
    router.route("/vertx/users/mounted/*").subRouter(subRouter);
    router.route("/vertx/users/mounted/outer").handler(OnVertx::handleRequest);

    router.route("/vertx/alias/*").handler(routing -> routing.reroute("/vertx/users/two-routes"));
    router.route("/vertx/ambiguous/*").handler(OnVertx::handleRequest);
    router.route("/vertx/ambiguous/*").handler(routing -> routing.fail(404));
  }

  /** Makes the header {@code headerName} the user, with the claim {@code org.plan}. */
  static void authenticateUser(RoutingContext routing, String headerName) {
    String name = routing.request().getHeader(headerName);
    if (name == null) {
      return;
    }
    User user = User.fromName(name);
    user.attributes().put("org", new JsonObject().put("plan", "plan-of-" + name));
    try {
      // Only Vert.x 5 has a UserContext.
      boolean hasUserContext =
          Stream.of(RoutingContext.class.getMethods())
              .anyMatch(method -> method.getName().equals("userContext"));
      Object holder = hasUserContext ? routing.userContext() : routing;
      holder.getClass().getMethod("setUser", User.class).invoke(holder, user);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot set the user of " + routing, e);
    }
  }

  private static void authenticateLateUser(RoutingContext routing) {
    authenticateUser(routing, "X-Late-User");
    routing.next();
  }

  private static void respondAsGrpc(RoutingContext routing) {
    String code = Shop.getQueryParameter(routing.request().query(), "arg");
    HttpServerResponse response = routing.response();
    response.setChunked(true).putHeader("Content-Type", "application/grpc").write("message");
    response.putTrailer("grpc-status", code).end();
  }
}
