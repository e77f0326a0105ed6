package com.shop.handler;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.shop.Pricing;
import com.shop.Shop;
import java.io.IOException;
import java.net.URLDecoder;
import org.jspecify.annotations.Nullable;

/** Performs the query's {@code action} with blocking I/O, on any {@link ShopExchange}. */
final class HandlerShop {
  private static final byte[] EVENT = "data: event\n\n".getBytes(UTF_8);

  /** A part of a request's handling. */
  interface Action {
    void run() throws Exception;
  }

  private HandlerShop() {}

  static void countRequest(@Nullable String query) {
    Shop.getRequestCounter(Shop.getQueryParameter(query, "tag")).incrementAndGet();
  }

  static void handleRequest(ShopExchange exchange) throws Exception {
    String query = exchange.getQuery();
    String argument = Shop.getQueryParameter(query, "arg");
    String action = Shop.getQueryParameter(query, "action");
    switch (action) {
      case "status" -> exchange.sendResponse(Integer.parseInt(argument), "status");
      case "throw" -> throwError();
      case "throw-number-format" -> throw new NumberFormatException("Simulated application error");
      case "async-throw", "timeout" -> runAsync(exchange, HandlerShop::throwError);
      case "flush-throw" -> {
        exchange.sendPart(EVENT);
        throwError();
      }
      case "async-flush-throw", "flush-timeout" ->
          runAsync(
              exchange,
              () -> {
                exchange.sendPart(EVENT);
                Shop.awaitRelease(query).join();
                throwError();
              });
      case "delay" ->
          runAsync(
              exchange,
              () -> {
                Thread.sleep(50);
                exchange.sendResponse(Integer.parseInt(argument), "");
              });
      case "hold" ->
          runAsync(exchange, () -> exchange.sendResponse(Shop.awaitRelease(query).join(), ""));
      case "echo" -> exchange.sendResponse(200, new String(exchange.readBody(), UTF_8));
      case "echo-or-500" -> echoOrFail(exchange);
      case "form" ->
          exchange.sendResponse(
              200,
              URLDecoder.decode(
                  Shop.getQueryParameter(new String(exchange.readBody(), UTF_8), "n"), UTF_8));
      case "stream", "idle-stream" -> {
        exchange.addHeader("Content-Type", "text/event-stream");
        runAsync(exchange, () -> sendEvents(exchange, action.equals("idle-stream")));
      }
      case "download" -> {
        while (true) {
          exchange.sendPart(new byte[65_536]);
        }
      }
      case "upgrade" -> {
        exchange.addHeader("Connection", "Upgrade");
        exchange.addHeader("Upgrade", "shop");
        exchange.sendResponse(101, "");
      }
      case "call" -> makeCall(exchange, argument);
      case "async-call" -> exchange.resumeWith(() -> makeCall(exchange, argument));
      case "own-quota" -> {
        Shop.OWN_QUOTA_HEADERS.forEach(exchange::addHeader);
        exchange.sendResponse(200, "ok");
      }
      case "id" -> exchange.sendResponse(200, exchange.readId());
      case "request-count" ->
          exchange.sendResponse(200, Shop.getRequestCounter(argument).toString());
      case "release" ->
          exchange.sendResponse(200, String.valueOf(Shop.getPendingStatus(argument).complete(200)));
      case "thread" -> exchange.sendResponse(200, Thread.currentThread().getName());
      default -> exchange.sendResponse(200, "ok");
    }
  }

  private static void makeCall(ShopExchange exchange, String name) throws IOException {
    Shop.HEADERS_BEFORE_CALL.forEach(exchange::addHeader);
    exchange.sendResponse(200, Pricing.makeCall(name));
  }

  private static void echoOrFail(ShopExchange exchange) throws IOException {
    byte[] body;
    try {
      body = exchange.readBody();
    } catch (IOException e) {
      exchange.sendResponse(500, "");
      return;
    }
    exchange.sendResponse(200, new String(body, UTF_8));
  }

  private static void sendEvents(ShopExchange exchange, boolean isIdle) throws Exception {
    exchange.sendPart(EVENT);
    if (isIdle) {
      Shop.awaitRelease(exchange.getQuery()).join();
      exchange.endResponse();
      return;
    }
    while (true) {
      Thread.sleep(20);
      exchange.sendPart(EVENT);
    }
  }

  private static void throwError() {
    throw new IllegalStateException("Simulated application error");
  }

  private static void runAsync(ShopExchange exchange, Action action) {
    exchange.continueAsync(() -> {
      try {
        action.run();
      } catch (Exception e) {
        exchange.failRequest(e);
      }
    });
  }
}
