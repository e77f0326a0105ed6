package com.shop;

import io.undertow.Handlers;
import io.undertow.Undertow;
import io.undertow.UndertowOptions;
import io.undertow.server.HttpHandler;
import java.net.InetSocketAddress;

/** Starts an Undertow that trusts forwarded headers. */
public final class UndertowServer {
  private UndertowServer() {}

  public static void startServer(HttpHandler handler) {
    Undertow server =
        Undertow.builder()
            .addHttpListener(0, "127.0.0.1", Handlers.proxyPeerAddress(handler))
            .setServerOption(UndertowOptions.ENABLE_HTTP2, true)
            .setWorkerThreads(Shop.THREAD_COUNT)
            .build();
    server.start();
    Shop.printPort(((InetSocketAddress) server.getListenerInfo().get(0).getAddress()).getPort());
  }
}
