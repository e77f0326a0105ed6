package com.shop.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.shop.Pricing;
import com.shop.Shop;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpUpgradeHandler;
import jakarta.servlet.http.WebConnection;
import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Performs the query's {@code action}, with its {@code arg} as the argument. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class ShopServlet extends HttpServlet {
  /** The error page for each of {@link #ERROR_STATUSES}. */
  static final String ERROR_PAGE = "/error-page";

  /** The error page for a {@link NoSuchElementException}, which changes the status to 404. */
  static final String NOT_FOUND_PAGE = "/not-found-page";

  static final List<Integer> ERROR_STATUSES = List.of(404, 429, 500);

  static final MultipartConfigElement MULTIPART_CONFIG =
      new MultipartConfigElement(System.getProperty("java.io.tmpdir"), -1, -1, 1 << 20);

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    String query = request.getQueryString();
    String argument = Shop.getQueryParameter(query, "arg");
    switch (getAction(request)) {
      case "error-page" -> writeErrorPage(request, response);
      case "throw-number-format" -> throw new NumberFormatException("Simulated application error");
      case "throw-mapped" -> throw new NoSuchElementException("Simulated missing entity");
      case "send-unmapped-error" -> response.sendError(502);
      case "flush-throw" -> flushAndThrow(response);
      case "async-throw" -> {
        request.startAsync().setTimeout(50);
        throw new IllegalStateException("Simulated application error");
      }
      case "async-flush-throw" -> {
        request.startAsync().setTimeout(50);
        flushAndThrow(response);
      }
      case "flush-timeout" -> {
        request.startAsync().setTimeout(50);
        response.flushBuffer();
      }
      case "reset" -> {
        response.reset();
        response.setStatus(Integer.parseInt(argument));
      }
      case "call" -> {
        Shop.HEADERS_BEFORE_CALL.forEach(response::setHeader);
        response.getWriter().write("o");
        response.getWriter().write(Pricing.makeCall(argument).substring(1));
      }
      case "async-call" -> request.startAsync().dispatch("/other?action=call&arg=" + argument);
      case "own-quota" -> Shop.OWN_QUOTA_HEADERS.forEach(response::addHeader);
      case "echo-or-500" -> echoOrFail(request, response);
      case "async-read" -> readAsynchronously(request.startAsync());
      case "download" -> writeUntilDisconnect(response);
      case "idle-stream" -> {
        response.setContentType("text/event-stream");
        completeWithStatus(Shop.awaitRelease(query), request.startAsync());
        response.flushBuffer();
      }
      case "upgrade" -> upgradeConnection(request, response);
      case "status" -> response.setStatus(Integer.parseInt(argument));
      case "throw" -> throw new IllegalStateException("Simulated application error");
      case "echo" -> response.getOutputStream().write(request.getInputStream().readAllBytes());
      case "form" -> writeBody(response, request.getParameter("n"));
      case "echo-reader" ->
          writeBody(response, request.getReader().lines().collect(Collectors.joining("\n")));
      case "echo-async" -> new AsyncEcho(request.startAsync(), /* paced= */ false).start();
      case "echo-paced" -> new AsyncEcho(request.startAsync(), /* paced= */ true).start();
      case "echo-part" ->
          response.getOutputStream().write(request.getPart("n").getInputStream().readAllBytes());
      case "id" -> writeBody(response, readId(request));
      case "request-count" -> writeBody(response, Shop.getRequestCounter(argument).toString());
      case "release" -> Shop.getPendingStatus(argument).complete(200);
      case "forward" -> request.getRequestDispatcher("/other?action=ok").forward(request, response);
      case "include" -> request.getRequestDispatcher("/other?action=ok").include(request, response);
      case "send-error" -> response.sendError(404);
      case "dispatch" -> request.startAsync().dispatch("/other?action=" + argument + "&arg=500");
      case "hold" -> completeWithStatus(Shop.awaitRelease(query), request.startAsync());
      case "delay" ->
          completeWithStatus(createDelayedStatus(Integer.parseInt(argument)), request.startAsync());
      case "timeout" -> request.startAsync().setTimeout(50);
      case "stream" -> streamUntilDisconnect(request.startAsync());
      default -> writeBody(response, "ok");
    }
  }

  private static String getAction(HttpServletRequest request) {
    return switch (request.getDispatcherType().name()) {
      case "ERROR" -> "error-page";
      case "INCLUDE" -> "ok";
      default -> Shop.getQueryParameter(request.getQueryString(), "action");
    };
  }

  private static String readId(HttpServletRequest request) {
    String id = request.getParameter("id");
    Cookie[] cookies = request.getCookies();
    return id != null
        ? id
        : Stream.of(cookies == null ? new Cookie[0] : cookies)
            .filter(cookie -> cookie.getName().equals("id"))
            .map(Cookie::getValue)
            .findFirst()
            .orElse("");
  }

  private static void writeBody(HttpServletResponse response, String body) throws IOException {
    response.getOutputStream().write(body.getBytes(UTF_8));
  }

  private static void writeErrorPage(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (NOT_FOUND_PAGE.equals(request.getPathInfo())) {
      response.setStatus(404);
    }
    writeBody(response, "error page");
  }

  private static void flushAndThrow(HttpServletResponse response) throws IOException {
    response.flushBuffer();
    throw new IllegalStateException("Simulated application error");
  }

  private static void echoOrFail(HttpServletRequest request, HttpServletResponse response) {
    try {
      response.getOutputStream().write(request.getInputStream().readAllBytes());
    } catch (IOException e) {
      response.setStatus(500);
    }
  }

  private static void writeUntilDisconnect(HttpServletResponse response) throws IOException {
    byte[] block = new byte[65_536];
    while (true) {
      response.getOutputStream().write(block);
    }
  }

  private static void readAsynchronously(AsyncContext asyncContext) throws IOException {
    ServletInputStream body = asyncContext.getRequest().getInputStream();
    HttpServletResponse response = (HttpServletResponse) asyncContext.getResponse();
    body.setReadListener(
        new ReadListener() {
          @Override
          public void onDataAvailable() throws IOException {
            while (body.isReady() && body.read() >= 0) {}
          }

          @Override
          public void onAllDataRead() {
            asyncContext.complete();
          }

          @Override
          public void onError(Throwable error) {
            response.setStatus(500);
            asyncContext.complete();
          }
        });
  }

  /** Jetty upgrades only to protocols that it knows, so there the status alone is sent. */
  private static void upgradeConnection(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    response.setStatus(101);
    response.setHeader("Connection", "Upgrade");
    response.setHeader("Upgrade", "shop");
    if (!request.getServletContext().getServerInfo().startsWith("jetty")) {
      request.upgrade(IdleUpgradeHandler.class);
    }
  }

  /** A protocol that sends nothing. */
  public static final class IdleUpgradeHandler implements HttpUpgradeHandler {
    @Override
    public void init(WebConnection connection) {}

    @Override
    public void destroy() {}
  }

  private static CompletableFuture<Integer> createDelayedStatus(int status) {
    return new CompletableFuture<Integer>().completeOnTimeout(status, 50, TimeUnit.MILLISECONDS);
  }

  private static void completeWithStatus(
      CompletableFuture<Integer> status, AsyncContext asyncContext) {
    asyncContext.setTimeout(0);
    status.thenAccept(code -> {
      ((HttpServletResponse) asyncContext.getResponse()).setStatus(code);
      asyncContext.complete();
    });
  }

  private static void streamUntilDisconnect(AsyncContext asyncContext) {
    asyncContext.setTimeout(0);
    asyncContext.getResponse().setContentType("text/event-stream");
    new Thread(
            () -> {
              try {
                while (true) {
                  asyncContext.getResponse().getOutputStream().write('.');
                  asyncContext.getResponse().flushBuffer();
                  Thread.sleep(20);
                }
              } catch (IOException | InterruptedException disconnected) {
                asyncContext.complete();
              }
            })
        .start();
  }
}
