package com.shop.handler;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.shop.Shop;
import com.sun.net.httpserver.Authenticator;
import com.sun.net.httpserver.Filter;
import com.sun.net.httpserver.HttpContext;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpPrincipal;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Runs the shop on the JDK's server. With the argument {@code no-executor} it has one thread. */
public final class OnJdkServer {
  private OnJdkServer() {}

  public static void main(String[] args) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    HttpContext context = server.createContext(Shop.CONTEXT_PATH, OnJdkServer::handleRequest);
    context
        .getFilters()
        .add(
            Filter.beforeHandler(
                "count",
                exchange -> HandlerShop.countRequest(exchange.getRequestURI().getRawQuery())));
    context.setAuthenticator(
        new Authenticator() {
          @Override
          public Result authenticate(HttpExchange exchange) {
            String user = exchange.getRequestHeaders().getFirst("X-User");
            return new Success(user == null ? null : new HttpPrincipal(user, "shop"));
          }
        });
    server.createContext("/metrics", OnJdkServer::handleRequest);
    server.createContext(
        "/crash",
        exchange -> {
          throw new IllegalStateException("Simulated application error");
        });
    server.createContext(
        "/unclosed",
        exchange -> {
          exchange.getResponseHeaders().set("Connection", "close");
          exchange.sendResponseHeaders(200, 1);
          exchange.getResponseBody().write('x');
          exchange.getResponseBody().flush();
        });
    if (args.length == 0) {
      server.setExecutor(Executors.newFixedThreadPool(Shop.THREAD_COUNT));
    }
    server.start();
    Shop.printPort(server.getAddress().getPort());
  }

  /** The server has no 500 of its own: it closes the connection. Refusals stay uncaught. */
  private static void handleRequest(HttpExchange exchange) throws IOException {
    ShopExchange shopExchange = new JdkExchange(exchange);
    try {
      HandlerShop.handleRequest(shopExchange);
    } catch (IOException e) {
      throw e;
    } catch (Exception e) {
      if (!String.valueOf(e.getMessage()).startsWith("Simulated")) {
        throw new IOException(e);
      }
      shopExchange.failRequest(e);
    }
  }

  private record JdkExchange(HttpExchange exchange) implements ShopExchange {
    @Override
    public @Nullable String getQuery() {
      return exchange.getRequestURI().getRawQuery();
    }

    /** The server parses neither queries nor cookies. */
    @Override
    public String readId() {
      String id = Shop.getQueryParameter(getQuery(), "id");
      String cookies = Objects.toString(exchange.getRequestHeaders().getFirst("Cookie"), "");
      return id.isEmpty() ? Shop.getQueryParameter(cookies.replace("; ", "&"), "id") : id;
    }

    @Override
    public byte[] readBody() throws IOException {
      return exchange.getRequestBody().readAllBytes();
    }

    @Override
    public void addHeader(String name, String value) {
      exchange.getResponseHeaders().add(name, value);
    }

    @Override
    public void sendResponse(int status, String body) throws IOException {
      byte[] bytes =
          exchange.getRequestMethod().equals("HEAD") ? new byte[0] : body.getBytes(UTF_8);
      try (exchange) {
        exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
        if (bytes.length > 0) {
          sendPart(bytes);
        }
      }
    }

    @Override
    public void sendPart(byte[] bytes) throws IOException {
      if (exchange.getResponseCode() == -1) {
        exchange.sendResponseHeaders(200, 0);
      }
      exchange.getResponseBody().write(bytes);
      exchange.getResponseBody().flush();
    }

    @Override
    public void endResponse() {
      exchange.close();
    }

    @Override
    public void continueAsync(Runnable task) {
      new Thread(task).start();
    }

    @Override
    public void failRequest(Throwable failure) {
      try (exchange) {
        if (exchange.getResponseCode() == -1) {
          exchange.sendResponseHeaders(500, -1);
        }
      } catch (IOException clientDisconnected) {
        // The exchange is closed.
      }
    }

    /** The server cannot resume a request. */
    @Override
    public void resumeWith(HandlerShop.Action action) throws Exception {
      action.run();
    }
  }
}
