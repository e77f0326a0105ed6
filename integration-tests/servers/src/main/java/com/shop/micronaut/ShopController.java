package com.shop.micronaut;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.shop.Pricing;
import com.shop.Shop;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.MediaType;
import io.micronaut.http.MutableHttpResponse;
import io.micronaut.http.ServerHttpRequest;
import io.micronaut.http.annotation.Consumes;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Delete;
import io.micronaut.http.annotation.Get;
import io.micronaut.http.annotation.Post;
import io.micronaut.http.annotation.Produces;
import io.micronaut.http.cookie.Cookie;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.net.URLDecoder;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Performs the query's {@code action}, with its {@code arg} as the argument. */
@Controller(Shop.CONTEXT_PATH)
@Consumes(MediaType.ALL)
@Produces(MediaType.TEXT_PLAIN)
public class ShopController {
  private static final String ANY_PATH = "/{+path}";
  private static final MutableHttpResponse<?> SHARED_RESPONSE = HttpResponse.ok();

  @Get("/orders")
  public String getOrders() {
    return "ok";
  }

  @Get("/executor")
  @ExecuteOn(TaskExecutors.IO)
  public String callOnExecutor(String arg) {
    return Pricing.makeCall(arg);
  }

  @Get("/constant")
  public HttpResponse<?> getSharedResponse() {
    return SHARED_RESPONSE;
  }

  @Get(ANY_PATH)
  public Mono<HttpResponse<?>> handleGet(HttpRequest<?> request, String path) {
    return handleRequest(request);
  }

  @Post(ANY_PATH)
  public Mono<HttpResponse<?>> handlePost(HttpRequest<?> request, String path) {
    return handleRequest(request);
  }

  @Delete(ANY_PATH)
  public Mono<HttpResponse<?>> handleDelete(HttpRequest<?> request, String path) {
    return handleRequest(request);
  }

  private static Mono<HttpResponse<?>> handleRequest(HttpRequest<?> request) {
    String query = String.valueOf(request.getUri().getRawQuery());
    String argument = Shop.getQueryParameter(query, "arg");
    return switch (Shop.getQueryParameter(query, "action")) {
      case "status" -> respondWithStatus(Integer.parseInt(argument));
      case "delay" -> createDelay().then(respondWithStatus(Integer.parseInt(argument)));
      case "hold" ->
          Mono.fromFuture(Shop.awaitRelease(query)).flatMap(ShopController::respondWithStatus);
      case "release" -> respondWithBody("" + Shop.getPendingStatus(argument).complete(200));
      case "throw" -> throw new IllegalStateException("Simulated application error");
      case "throw-number-format" -> throw new NumberFormatException("Simulated application error");
      case "async-throw" -> createDelay().then(createFailure());
      case "timeout" -> createTimeout();
      case "flush-throw" -> respondWithFlushedBody(query, createFailure());
      case "async-flush-throw" ->
          respondWithFlushedBody(query, createDelay().then(createFailure()));
      case "flush-timeout" -> respondWithFlushedBody(query, createTimeout());
      case "idle-stream" -> respondWithFlushedBody(query, Mono.empty());
      case "echo" -> readBody(request).flatMap(ShopController::respondWithBody);
      case "echo-or-500" ->
          readBody(request)
              .flatMap(ShopController::respondWithBody)
              .onErrorResume(error -> respondWithStatus(500));
      case "form" ->
          readBody(request)
              .map(form -> URLDecoder.decode(Shop.getQueryParameter(form, "n"), UTF_8))
              .flatMap(ShopController::respondWithBody);
      case "stream" ->
          respondWithEvents(
              Flux.interval(Duration.ofMillis(20)).onBackpressureDrop().map(String::valueOf));
      case "download" ->
          Mono.just(
              HttpResponse.ok(Mono.just(new byte[65_536]).repeat())
                  .contentType(MediaType.APPLICATION_OCTET_STREAM));
      case "upgrade" ->
          Mono.just(
              HttpResponse.status(101, "Switching Protocols")
                  .header("Connection", "Upgrade")
                  .header("Upgrade", "shop"));
      case "call" -> respondWithBody(Pricing.makeCall(argument));
      case "async-call" ->
          createDelay().flatMap(tick -> quoteByHeader()).flatMap(ShopController::respondWithBody);
      case "id" -> respondWithBody(readId(request));
      case "own-quota" ->
          Mono.just(
              HttpResponse.ok().headers(headers -> Shop.OWN_QUOTA_HEADERS.forEach(headers::add)));
      case "request-count" -> respondWithBody(Shop.getRequestCounter(argument).toString());
      case "thread" -> respondWithBody(Thread.currentThread().getName());
      default -> respondWithBody("ok");
    };
  }

  /** Runs on a timer's thread, where only the subscriber's context has the request. */
  static Mono<String> quoteByHeader() {
    return Mono.just("ok");
  }

  private static String readId(HttpRequest<?> request) {
    return request
        .getParameters()
        .getFirst("id")
        .or(() -> request.getCookies().findCookie("id").map(Cookie::getValue))
        .orElse("");
  }

  private static Mono<String> readBody(HttpRequest<?> request) {
    return Mono.fromFuture(((ServerHttpRequest<?>) request).byteBody().buffer())
        .map(body -> body.toString(UTF_8));
  }

  private static Mono<Long> createDelay() {
    return Mono.delay(Duration.ofMillis(50));
  }

  private static <T> Mono<T> createFailure() {
    return Mono.error(new IllegalStateException("Simulated application error"));
  }

  private static <T> Mono<T> createTimeout() {
    return Mono.<T>never().timeout(Duration.ofMillis(50));
  }

  /** Sends one event. Once the request is released, ends the body as {@code ending} does. */
  private static Mono<HttpResponse<?>> respondWithFlushedBody(String query, Mono<String> ending) {
    return respondWithEvents(
        Flux.just("event").concatWith(Mono.fromFuture(Shop.awaitRelease(query)).then(ending)));
  }

  private static Mono<HttpResponse<?>> respondWithEvents(Flux<String> events) {
    return Mono.just(HttpResponse.ok(events).contentType(MediaType.TEXT_EVENT_STREAM));
  }

  private static Mono<HttpResponse<?>> respondWithStatus(int status) {
    return Mono.just(HttpResponse.status(status, "Status"));
  }

  private static Mono<HttpResponse<?>> respondWithBody(String body) {
    return Mono.just(HttpResponse.ok(body));
  }
}
