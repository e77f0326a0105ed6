package dev.weir.clients;

import static dev.weir.clients.ClientEndpoint.OK;
import static dev.weir.clients.ClientVariant.Kind.ASYNC;
import static dev.weir.clients.ClientVariant.Kind.BLOCKING;
import static dev.weir.harness.StubUpstreamServer.respondWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.StubUpstreamServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The behaviour that every hooked client must have. */
abstract class ClientContract extends ClientTestBase
    implements ResponseBodyContract, RetryContract, BlockingClientCases, AsyncClientCases {
  static final String LIMIT_REASON = "rate limit exceeded";
  static final String BREAKER_REASON = "circuit breaker is open";
  static final String CONCURRENCY_REASON = "too many calls in flight";

  private static final String BREAKER =
      "breaker: {min-calls: 4, window: 1h, open-for: 1h, slow-call: 1min}";

  ClientContract(ClientVariant... clients) {
    super(clients);
  }

  @ForEachClient("limit: 2/h")
  void callIsChargedOnceAndRefusedCallSendsNothing(ClientEndpoint endpoint) {
    assertThat(endpoint.newCall().withPostBody("first").awaitOutcome()).isEqualTo(OK);
    assertThat(endpoint.sendGet()).isEqualTo(OK);
    assertThat(endpoint.newCall().withPostBody("third").awaitOutcome())
        .endsWith(endpoint.formatRefusal(LIMIT_REASON));
    assertThat(endpoint.sendGet()).endsWith(endpoint.formatRefusal(LIMIT_REASON));
    assertThat(endpoint.getRequests())
        .extracting(StubUpstreamServer.RecordedRequest::body)
        .containsExactly("first", "");
  }

  @ForEachClient(
      value = "limit: 0/s",
      kinds = {BLOCKING, ASYNC},
      except = ClientVariant.WEB_CLIENT)
  void refusalIsAnIoErrorAndLeaksNoConnection(ClientEndpoint endpoint) {
    assertThat(endpoint.sendGet(100)).containsOnly(endpoint.formatRefusal(LIMIT_REASON));
    assertThat(endpoint.newCallTo("/free").awaitOutcome()).isEqualTo(OK);
    assertThat(endpoint.getRequests()).isEmpty();
  }

  @ForEachClient(
      value = "limit: 0/s",
      kinds = {BLOCKING, ASYNC})
  void refusedCallOpensNoConnection(ClientEndpoint endpoint) throws IOException {
    try (UnresponsiveServer server = new UnresponsiveServer()) {
      assertThat(endpoint.newCallTo(server.getPort()).awaitOutcome())
          .endsWith(endpoint.formatRefusal(LIMIT_REASON));
      server.awaitAllClosed();
      assertThat(server.getRequestCount()).isZero();
    }
  }

  @ForEachClient(value = "limit: 0/s", methods = "POST")
  void rulesMatchTheMethodAndTheCanonicalPath(ClientEndpoint endpoint) {
    String nonCanonicalPath =
        "/x/../%"
            + Integer.toHexString(endpoint.getPath().charAt(1))
            + endpoint.getPath().substring(2)
            + ";a=b?c";
    assertThat(endpoint.sendGet()).isEqualTo(OK);
    assertThat(endpoint.newCallTo(nonCanonicalPath).withPostBody("x").awaitOutcome())
        .endsWith(endpoint.formatRefusal(LIMIT_REASON));
  }

  @ForEachClient("key: ['header:x-tenant', 'query:q'], limit: 1/h")
  void keysComeFromHeadersAndTheQuery(ClientEndpoint endpoint) {
    assertThat(endpoint.newCallTo(endpoint.getPath() + "?q=1").withTenant("a").awaitOutcome())
        .isEqualTo(OK);
    assertThat(endpoint.newCallTo(endpoint.getPath() + "?q=1").withTenant("b").awaitOutcome())
        .isEqualTo(OK);
    assertThat(endpoint.newCallTo(endpoint.getPath() + "?q=2").withTenant("a").awaitOutcome())
        .isEqualTo(OK);
    assertThat(endpoint.newCallTo(endpoint.getPath() + "?q=1").withTenant("a").awaitOutcome())
        .endsWith(endpoint.formatRefusal(LIMIT_REASON));
  }

  @ForEachClient(
      value = "limit: 1/h, timeout: 1min",
      kinds = {BLOCKING, ASYNC},
      except = {
        ClientVariant.APACHE_4_MINIMAL,
        ClientVariant.APACHE_5_MINIMAL,
        ClientVariant.AWS_NETTY
      })
  void redirectIsNotChargedSeparately(ClientEndpoint endpoint) {
    endpoint.stubResponses(
        respondWith(302, "Location", endpoint.getPath() + "?again"), respondWith(200));
    assertThat(endpoint.sendGet()).isEqualTo(OK);
    assertThat(endpoint.getRequests()).hasSize(2);
  }

  @ForEachClient("limit: {rate: 1/h, charge: {status: 200, 'header:X-Cache': 'MISS*'}}")
  void chargeReadsAResponseHeader(ClientEndpoint endpoint) {
    endpoint.stubResponses(
        respondWith(200),
        respondWith(200, "X-Cache", "HIT"),
        respondWith(200, "X-Cache", "MISS from origin"));
    for (int i = 0; i < 3; i++) {
      // The previous call holds the only permit until its end has been reported.
      await().until(endpoint::sendGet, OK::equals);
    }
    assertThat(endpoint.sendGet()).endsWith(endpoint.formatRefusal(LIMIT_REASON));
    assertThat(endpoint.getRequests()).hasSize(3);
  }

  @ForEachClient(BREAKER)
  void serverErrorsOpenTheBreakerAndStopUpstreamRequests(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(500));
    assertThat(endpoint.sendGet(4)).containsOnly("500 upstream");
    assertThat(endpoint.sendGet()).endsWith(endpoint.formatRefusal(BREAKER_REASON));
    assertThat(endpoint.getRequests()).hasSize(4);
  }

  @ForEachClient(BREAKER)
  void notFoundIsNotAFailure(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(404));
    assertThat(endpoint.sendGet(20)).containsOnly("404 upstream");
  }

  @ForEachClient(BREAKER)
  void ioErrorsOpenTheBreaker(ClientEndpoint endpoint) {
    endpoint.stubResponses(StubUpstreamServer.closeWithoutResponse());
    for (int i = 0; i < 4; i++) {
      assertThat(endpoint.newCall().withPostBody("x").awaitOutcome())
          .contains("Exception")
          .doesNotContain("Weir");
    }
    assertThat(endpoint.sendGet()).endsWith(endpoint.formatRefusal(BREAKER_REASON));
  }

  @ForEachClient(
      value = "breaker: {obey-retry-after: true}",
      kinds = {BLOCKING, ASYNC})
  void retryAfterOpensTheBreaker(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(429, "Retry-After", "200"));
    assertThat(endpoint.sendGet()).isEqualTo("429 upstream");
    assertThat(endpoint.sendGet()).endsWith(endpoint.formatRefusal(BREAKER_REASON));
  }

  @ForEachClient("concurrency: 1")
  void concurrencyPermitIsHeldUntilTheResponse(ClientEndpoint endpoint) {
    CompletableFuture<Void> release = new CompletableFuture<>();
    endpoint.stubResponses(ClientEndpoint.respondWhenReleased(release, respondWith(200)));
    CallCommand first = endpoint.newCall().start();
    endpoint.awaitRequests(1);
    String second = endpoint.sendGet();
    release.complete(null);
    assertThat(second).endsWith(endpoint.formatRefusal(CONCURRENCY_REASON));
    assertThat(first.awaitOutcome()).isEqualTo(OK);
    assertThat(endpoint.sendGet(3)).containsOnly(OK);
  }

  @ForEachClient("limit: 0/s, fallback: {status: 200, body: 'stale é'}")
  void fallbackIsDeliveredAsANativeResponse(ClientEndpoint endpoint) {
    assertThat(endpoint.sendGet()).isEqualTo("200 stale é [fallback]");
    assertThat(endpoint.newCall().withPostBody("x").awaitOutcome())
        .isEqualTo("200 stale é [fallback]");
    assertThat(endpoint.getRequests()).isEmpty();
  }

  @ForEachClient("limit: 0/s, fallback: {body: later}")
  void fallbackCanHaveAnErrorStatus(ClientEndpoint endpoint) {
    assertThat(endpoint.sendGet()).isEqualTo("429 later [fallback]");
  }

  @ForEachClient("timeout: 400ms, breaker: {min-calls: 2, window: 1h, open-for: 1h}")
  void timeoutThrowsTheNativeExceptionAndCountsAsAFailure(ClientEndpoint endpoint)
      throws IOException {
    try (UnresponsiveServer server = new UnresponsiveServer()) {
      String exceptionPattern = endpoint.client.timeoutException.replace("Http", "Http(Connect)?");
      assertThat(endpoint.newCallTo(server.getPort()).awaitOutcome())
          .containsPattern(exceptionPattern);
      assertThat(endpoint.newCallTo(server.getPort()).withPostBody("x").awaitOutcome())
          .containsPattern(exceptionPattern);
      assertThat(endpoint.newCallTo(server.getPort()).awaitOutcome())
          .endsWith(endpoint.formatRefusal(BREAKER_REASON));
      server.awaitAllClosed();
      assertThat(server.getRequestCount()).isLessThanOrEqualTo(2);
    }
  }

  @ForEachClient(
      value = "timeout: 1h",
      kinds = {BLOCKING, ASYNC},
      except = ClientVariant.APACHE_4_LEGACY)
  void shorterApplicationTimeoutStillApplies(ClientEndpoint endpoint) throws IOException {
    try (UnresponsiveServer server = new UnresponsiveServer()) {
      assertThat(
              endpoint.newCallTo(server.getPort()).withApplicationTimeoutMillis(300).awaitOutcome())
          .contains("TimeoutException");
    }
  }

  @ForEachClient(
      value = "timeout: {headers: 3s}",
      kinds = {BLOCKING, ASYNC})
  void headersTimeoutPreservesTheRequestAndExcludesTheResponseBody(ClientEndpoint endpoint) {
    endpoint.stubResponses(exchange -> {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().flush();
      StubUpstreamServer.respondAfter(
              Duration.ofMillis(3200),
              delayedExchange -> delayedExchange.getResponseBody().write("slow".getBytes(UTF_8)))
          .handle(exchange);
    });
    assertThat(endpoint.newCall().withPostBody("sent").withTenant("a").awaitOutcome())
        .isEqualTo("200 slow");
    assertThat(endpoint.getRequests().get(0).body()).isEqualTo("sent");
    assertThat(endpoint.getRequests().get(0).headers().get("X-Tenant")).containsExactly("a");
  }

  @ForEachClient(
      value = "timeout: 1h, concurrency: 1, " + BREAKER,
      kinds = {BLOCKING, ASYNC})
  void cancellationClosesTheConnectionReleasesThePermitAndIsNotAFailure(ClientEndpoint endpoint)
      throws IOException {
    try (UnresponsiveServer server = new UnresponsiveServer()) {
      for (int sent = 1; sent <= 5; sent++) {
        CallCommand call = endpoint.newCallTo(server.getPort()).start();
        server.awaitRequests(sent);
        String outcome = call.cancel().awaitOutcome();
        // The JDK sets a read timeout of 1 ms before it closes a TLS socket, which a reader can
        // hit.
        if (endpoint.client != ClientVariant.URL_CONNECTION_TLS
            || !outcome.equals("java.net.SocketTimeoutException: Read timed out")) {
          assertThat(outcome).contains("Exception").doesNotContain("Weir", "Timeout");
        }
        server.awaitAllClosed();
        ClientEndpoint.newAwaiter().until(endpoint::sendGet, OK::equals);
      }
    }
  }

  @ForEachClient(
      value = "limit: {rate: 2/s, algorithm: leaky-bucket, queue: 5}, concurrency: 5",
      kinds = {BLOCKING, ASYNC})
  void delayedCallsAreSentAtTheConfiguredRate(ClientEndpoint endpoint) {
    long startNanos = System.nanoTime();
    List<CallCommand> calls = Stream.generate(() -> endpoint.newCall().start()).limit(3).toList();
    assertThat(calls).extracting(CallCommand::awaitOutcome).containsOnly(OK);
    assertThat(Duration.ofNanos(endpoint.getRequests().get(2).nanoTime() - startNanos))
        .isGreaterThan(Duration.ofMillis(950));
  }

  @ForEachClient(
      value = "limit: {rate: 1/h, algorithm: leaky-bucket, queue: 5}, concurrency: 1",
      kinds = {BLOCKING, ASYNC},
      except = {
        ClientVariant.URL_CONNECTION,
        ClientVariant.URL_CONNECTION_TLS,
        ClientVariant.VERTX
      })
  void delayedCallBlocksNoOtherCallAndCanBeCancelled(ClientEndpoint endpoint) {
    assertThat(endpoint.sendGet()).isEqualTo(OK);
    for (int i = 0; i < 2; i++) {
      CallCommand delayedCall = endpoint.newCall().start();
      assertThat(endpoint.newCallTo("/free").awaitOutcome()).isEqualTo(OK);
      assertThat(delayedCall.isPending()).isTrue();
      assertThat(delayedCall.cancel().awaitOutcome()).contains("Exception").doesNotContain("Weir");
    }
    assertThat(endpoint.getRequests()).hasSize(1);
  }

  /** Vert.x cancels through the request, which a delayed call does not have yet. */
  @ForEachClient(
      value = "limit: {rate: 1/3s, algorithm: leaky-bucket, queue: 5}",
      kinds = ASYNC,
      except = ClientVariant.VERTX)
  void callCancelledInTheQueueIsNeverSent(ClientEndpoint endpoint) {
    assertThat(endpoint.newCall().withPostBody("first").awaitOutcome()).isEqualTo(OK);
    endpoint.newCall().withPostBody("cancelled").start().cancel();
    assertThat(endpoint.newCall().withPostBody("third").awaitOutcome()).isEqualTo(OK);
    assertThat(endpoint.getRequests())
        .extracting(StubUpstreamServer.RecordedRequest::body)
        .containsExactly("first", "third");
  }

  @ForEachClient(
      value = "limit: {rate: 1/s, algorithm: leaky-bucket, queue: 5}, timeout: 1h",
      kinds = ASYNC)
  void delayedCallCanBeCancelledAfterItIsSent(ClientEndpoint endpoint) throws IOException {
    try (UnresponsiveServer server = new UnresponsiveServer()) {
      assertThat(endpoint.sendGet()).isEqualTo(OK);
      CallCommand call = endpoint.newCallTo(server.getPort()).start();
      server.awaitRequests(1);
      assertThat(call.cancel().awaitOutcome()).contains("Exception");
      server.awaitAllClosed();
    }
  }
}
