package com.shop.vertx;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;

/** Runs the shop in a worker verticle of Vert.x 5, whose handlers run off the event loop. */
public final class OnWorkerVerticle {
  private OnWorkerVerticle() {}

  public static void main(String[] args) {
    Vertx vertx = OnVertx.createVertx();
    vertx
        .deployVerticle(
            context -> {
              OnVertx.startServer(vertx);
              return Future.succeededFuture();
            },
            new DeploymentOptions().setThreadingModel(ThreadingModel.WORKER))
        .await();
  }
}
