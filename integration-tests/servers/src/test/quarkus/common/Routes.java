package com.shop.quarkus;

import io.vertx.ext.web.Router;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.event.Observes;

/** Adds a route that responds without JAX-RS or a servlet. */
@ApplicationScoped
public class Routes {
  void addRoutes(@Observes Router router) {
    router.get("/routes/:name").handler(routing -> routing.end("ok"));
  }
}
