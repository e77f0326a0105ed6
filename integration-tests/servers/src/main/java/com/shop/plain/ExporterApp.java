package com.shop.plain;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;

/**
 * Exports metrics from the JDK's server, scrapes them once, and runs an {@link UnknownServerApp}.
 */
public final class ExporterApp {
  private ExporterApp() {}

  public static void main(String[] args) throws Exception {
    HttpServer exporter =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    exporter.createContext("/metrics", exchange -> exchange.sendResponseHeaders(204, -1));
    exporter.start();
    URI.create("http://127.0.0.1:" + exporter.getAddress().getPort() + "/metrics")
        .toURL()
        .openStream()
        .close();
    UnknownServerApp.main(args);
  }
}
