package com.shop.helidon;

import com.shop.Pricing;
import com.shop.Shop;
import io.helidon.common.parameters.Parameters;
import io.helidon.http.sse.SseEvent;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import io.helidon.webserver.sse.SseSink;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Performs the query's {@code action}, with its {@code arg} as the argument. Helidon has no
 * asynchronous responses, so the request's virtual thread blocks instead.
 */
final class HelidonShop {
  private HelidonShop() {}

  static void handleRequest(ServerRequest request, ServerResponse response) throws Exception {
    String query = request.query().rawValue();
    String argument = Shop.getQueryParameter(query, "arg");
    switch (Shop.getQueryParameter(query, "action")) {
      case "status" -> response.status(Integer.parseInt(argument)).send();
      case "delay" -> {
        Thread.sleep(50);
        response.status(Integer.parseInt(argument)).send();
      }
      case "hold" -> response.status(Shop.awaitRelease(query).join()).send();
      case "release" -> response.send("" + Shop.getPendingStatus(argument).complete(200));
      case "throw", "async-throw" -> throw new IllegalStateException("Simulated application error");
      case "throw-number-format" -> throw new NumberFormatException("Simulated application error");
      case "timeout" -> new CompletableFuture<>().get(50, TimeUnit.MILLISECONDS);
      case "flush-throw", "async-flush-throw", "flush-timeout" -> {
        OutputStream body = response.outputStream();
        body.write('.');
        body.flush();
        throw new IllegalStateException("Simulated application error");
      }
      case "echo" -> response.send(request.content().inputStream().readAllBytes());
      case "echo-or-500" -> echoOrFail(request, response);
      case "form" -> response.send(request.content().as(Parameters.class).get("n"));
      case "stream" -> {
        response.header("Content-Type", "text/event-stream");
        writeUntilDisconnect(response.outputStream(), 1, 20);
      }
      case "download" -> writeUntilDisconnect(response.outputStream(), 65_536, 0);
      case "idle-stream" -> {
        try (SseSink events = response.sink(SseSink.TYPE)) {
          events.emit(SseEvent.create("event"));
          Shop.awaitRelease(query).join();
        }
      }
      case "upgrade" ->
          response.status(101).header("Connection", "Upgrade").header("Upgrade", "shop").send();
      case "call", "async-call" -> {
        Shop.HEADERS_BEFORE_CALL.forEach(response::header);
        response.send(Pricing.makeCall(argument));
      }
      case "id" -> response.send(readId(request));
      case "own-quota" -> {
        Shop.OWN_QUOTA_HEADERS.forEach(response::header);
        response.send();
      }
      case "request-count" -> response.send(Shop.getRequestCounter(argument).toString());
      case "thread" -> response.send(Thread.currentThread().getName());
      case "other-thread" -> CompletableFuture.runAsync(() -> response.status(500).send()).join();
      default -> respondWithOk(request, response);
    }
  }

  /** Helidon sends a body in response to HEAD too. */
  private static void respondWithOk(ServerRequest request, ServerResponse response) {
    response.send(request.prologue().method().text().equals("HEAD") ? "" : "ok");
  }

  private static String readId(ServerRequest request) {
    return request.query().contains("id")
        ? request.query().get("id")
        : request.headers().cookies().first("id").orElse("");
  }

  private static void echoOrFail(ServerRequest request, ServerResponse response) {
    try {
      response.send(request.content().inputStream().readAllBytes());
    } catch (IOException | RuntimeException e) {
      response.status(500).send();
    }
  }

  private static void writeUntilDisconnect(OutputStream body, int blockSize, long intervalMillis)
      throws IOException, InterruptedException {
    byte[] block = new byte[blockSize];
    while (true) {
      body.write(block);
      body.flush();
      Thread.sleep(intervalMillis);
    }
  }
}
