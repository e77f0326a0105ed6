package dev.weir.clients;

import static dev.weir.clients.BodyHandlers.stallBody;
import static dev.weir.clients.ClientEndpoint.OK;
import static dev.weir.clients.ClientVariant.APACHE_4;
import static dev.weir.clients.ClientVariant.APACHE_5;
import static dev.weir.clients.ClientVariant.OKHTTP;
import static dev.weir.clients.ClientVariant.URL_CONNECTION;
import static dev.weir.clients.OutcomeAssertions.GUARDS;
import static dev.weir.harness.StubUpstreamServer.respondAfter;
import static dev.weir.harness.StubUpstreamServer.respondWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.shop.caller.ReadMode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.stream.IntStream;

/** Behaviour that depends on a feature of one blocking client. */
interface BlockingClientCases {

  @ForEachClient(value = "timeout: 500ms", only = APACHE_5)
  default void timeoutEndsTheClientsOwnRetryDelay(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(429, "Retry-After", "70"));
    long startNanos = System.nanoTime();
    assertThat(endpoint.newCall().withAdapter("Apache5Adapter$DefaultRetries").awaitOutcome())
        .contains("SocketTimeoutException");
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isLessThan(Duration.ofMinutes(1));
  }

  @ForEachClient(value = "timeout: 1h", only = APACHE_5)
  default void clientsOwnRetryDelayWithinTheTimeoutIsKept(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(429, "Retry-After", "1"), respondWith(200));
    long startNanos = System.nanoTime();
    assertThat(endpoint.newCall().withAdapter("Apache5Adapter$DefaultRetries").awaitOutcome())
        .isEqualTo(OK);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
  }

  @ForEachClient(value = "timeout: 1h", only = APACHE_4)
  default void interceptorReceivesTheApplicationsOriginalRequest(ClientEndpoint endpoint) {
    assertThat(endpoint.newCall().withAdapter("Apache4Adapter$CastingInterceptor").awaitOutcome())
        .isEqualTo(OK);
  }

  @ForEachClient(value = "timeout: 300ms", only = APACHE_4)
  default void timeoutAppliesToARequestTargetThatIsNoValidUri(ClientEndpoint endpoint)
      throws IOException {
    try (ServerSocket silentServer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThat(
              endpoint
                  .newCallTo(silentServer.getLocalPort())
                  .withAdapter("Apache4Adapter$UnparsableTarget")
                  .awaitOutcome())
          .contains("SocketTimeoutException");
    }
  }

  @ForEachClient(value = "timeout: 1h, " + GUARDS, only = APACHE_4)
  default void legacyEntityCanAbortItsConnection(ClientEndpoint endpoint) {
    endpoint.stubResponses(stallBody(200, "text/plain"));
    assertThat(endpoint.newCall().withAdapter("Apache4Adapter$AbortingEntity").awaitOutcome())
        .isEqualTo("200 aborted");
    OutcomeAssertions.assertCountedAsOneSuccess(endpoint);
  }

  @ForEachClient(value = "timeout: 100ms, retry: true", only = URL_CONNECTION)
  default void failedConnectionIsGarbageCollected(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondAfter(Duration.ofHours(1), respondWith(200)));
    assertThat(
            endpoint
                .newCall()
                .withAdapter("UrlConnectionAdapter$DiscardAfterFailure")
                .awaitOutcome())
        .isEqualTo("0 collected");
  }

  @ForEachClient(value = "timeout: 500ms", only = OKHTTP)
  default void interceptorCanRetryACallThatTimedOut(ClientEndpoint endpoint) {
    endpoint.stubResponses(
        respondAfter(Duration.ofHours(1), respondWith(200)),
        stallBody(200, "text/plain"),
        respondWith(200));
    assertThat(endpoint.newCall().withAdapter("OkHttpAdapter$RetryingInterceptor").awaitOutcome())
        .isEqualTo(OK);
  }

  @ForEachClient(
      value = "timeout: 500ms",
      only = {APACHE_4, APACHE_5})
  default void closingAStalledBodyDoesNotBlockPastTheTimeout(ClientEndpoint endpoint) {
    endpoint.stubResponses(stallBody(200, "text/plain"));
    assertThat(endpoint.sendGet(ReadMode.CLOSE)).containsAnyOf("200 partial", "Weir's timeout");
  }

  @ForEachClient(value = "timeout: 1h, " + GUARDS, only = URL_CONNECTION)
  default void streamedPostThatIsNeverReadHasNoOutcome(ClientEndpoint endpoint) {
    sendUnreadPost(endpoint);
    OutcomeAssertions.assertNotCounted(endpoint);
  }

  /** The pool times out first by the application's setting, and then by the rule's. */
  @ForEachClient(
      value = "timeout: 3s, breaker: {consecutive-failures: 1, open-for: 1h}",
      only = {APACHE_4, APACHE_5})
  default void waitForAFullPoolHasNoOutcome(ClientEndpoint endpoint) {
    int poolSize = endpoint.client == APACHE_4 ? 4 : 5;
    endpoint.getUpstream().stubResponses("/free", stallBody(200, "text/plain"));
    var downloads =
        IntStream.range(0, poolSize).mapToObj(i -> endpoint.newCallTo("/free").start()).toList();
    ClientEndpoint.newAwaiter()
        .until(() -> endpoint.getUpstream().getRequests("/free").size() == poolSize);
    assertThat(endpoint.newCall().withApplicationTimeoutMillis(50).awaitOutcome())
        .containsPattern("Connection(Pool|Request)TimeoutException");
    assertThat(endpoint.sendGet()).contains("Weir's timeout");
    downloads.forEach(CallCommand::cancel);
    assertThat(endpoint.sendGet()).isEqualTo(OK);
  }

  @ForEachClient(
      value = "timeout: 1h, breaker: true",
      only = {APACHE_5, OKHTTP})
  default void trailersAreUnchanged(ClientEndpoint endpoint) throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      server.setSoTimeout(60_000);
      CallCommand call =
          endpoint
              .newCallTo(server.getLocalPort())
              .withAdapter(endpoint.client.adapterName + "$Trailers")
              .start();
      try (Socket socket = server.accept()) {
        var request = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        assertThat(request.lines().takeWhile(line -> !line.isEmpty()).toList()).isNotEmpty();
        String response =
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nSum: 7\r\n\r\n";
        socket.getOutputStream().write(response.getBytes(UTF_8));
        assertThat(call.awaitOutcome()).isEqualTo("200 ok 7");
      }
    }
  }

  @ForEachClient(value = "retry: true", only = URL_CONNECTION)
  default void clientThatCannotResendSaysSoOnce(ClientEndpoint endpoint) {
    endpoint.stubResponses(respondWith(503));
    assertThat(endpoint.sendGet(3)).containsOnly("503 upstream");
    assertThat(endpoint.getRequests()).hasSize(3);
    String warning = "HttpURLConnection cannot resend";
    ClientEndpoint.newAwaiter().until(() -> endpoint.getAppLog().contains(warning));
    assertThat(endpoint.getAppLog()).containsOnlyOnce(warning);
  }

  private static void sendUnreadPost(ClientEndpoint endpoint) {
    endpoint.stubResponses(exchange -> exchange.sendResponseHeaders(204, -1));
    CallCommand post = endpoint.newCall().withAdapter("UrlConnectionAdapter$UnreadPost");
    assertThat(post.withPostBody("event").awaitOutcome()).isEqualTo("0 written");
    endpoint.awaitRequests(1);
  }
}
