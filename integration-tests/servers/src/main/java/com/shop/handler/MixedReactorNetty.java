package com.shop.handler;

import com.shop.Shop;
import com.shop.reactive.ReactiveShop;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * Routes {@code /handlers} to a plain handler and all else to WebFlux, as Spring Boot does for
 * RSocket.
 */
public final class MixedReactorNetty {
  private MixedReactorNetty() {}

  public static void main(String[] args) {
    ReactorHttpHandlerAdapter webFlux = new ReactorHttpHandlerAdapter(ReactiveShop.createHandler());
    DisposableServer server =
        HttpServer.create()
            .host("127.0.0.1")
            .route(routes ->
                routes
                    .route(
                        request -> request.uri().startsWith("/handlers"),
                        OnReactorNetty::handleRequest)
                    .route(request -> true, webFlux))
            .bindNow();
    Shop.printPort(server.port());
    server.onDispose().block();
  }
}
