package dev.weir.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.RawHttpRequest;
import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server contract, and what is particular to Vert.x and its router. */
abstract class VertxContract extends EventLoopContract {
  /** Runs a test that replaces the contract's rules after those that use them. */
  private static final int OWN_RULES = Integer.MAX_VALUE - 1;

  @Test
  void queryKeyFollowsTheServersSeparatorsAndCase() {
    assertThat(http.get("/shop/keys/query?action=id&ID=upper").body()).isEqualTo("upper");
    assertThat(
            Stream.of("id=upper", "Id=9", "x=1;id=9", "id=9;x=1")
                .map(query -> http.get("/shop/keys/query?" + query).status()))
        .containsOnly(429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "worker", "error-page"})
  void methodRuleReadsTheRequestAndItsRefusalIsTheResponse(String route) {
    String path = "/vertx/" + route + "?action=call&arg=by-header";
    assertThat(http.getStatuses(path, 2, "X-Account", route + "-a")).containsExactly(200, 429);
    assertThat(http.get(path, "X-Account", route + "-b").status()).isEqualTo(200);
  }

  @Test
  void warnsThatUserRulesDoNotGuardAHandlerOutsideARouter() {
    http.get("/vertx/plain?arg=by-header", "X-Account", "unrouted");
    app.awaitStderr("do not guard Vert.x handlers outside a router");
  }

  @Test
  void applicationsFailureHandlerReceivesARefusal() {
    assertThat(http.get("/vertx/own-handler?action=call&arg=open-breaker").status()).isEqualTo(418);
  }

  @Test
  void webSocketReleasesItsPermitAtTheHandshake() {
    String path = "/shop/concurrency?tag=websocket";
    try (HttpClient client = HttpClient.newHttpClient()) {
      URI uri = URI.create("ws://127.0.0.1:" + http.getPort() + path + "&action=websocket");
      WebSocket socket =
          client.newWebSocketBuilder().buildAsync(uri, new WebSocket.Listener() {}).join();
      try {
        waitUntilStatus(path, 200);
      } finally {
        socket.abort();
        client.shutdownNow();
      }
    }
  }

  @Test
  @Order(OWN_RULES)
  void http2RequestsAreDelayedWithTheirBodiesAndRefused() throws Exception {
    app.reloadRules(
        """
        rules:
          - {name: paced, inbound: /shop/h2, limit: {rate: 10/s, burst: 1, wait: 1min}}
          - {name: quota, inbound: /shop/h2, limit: 3/h, concurrency: {max: 1, wait: 1min}}
        """);
    URI base = URI.create("http://127.0.0.1:" + http.getPort());
    String body = "x".repeat(200_000);
    HttpRequest upload =
        HttpRequest.newBuilder(base.resolve("/shop/h2?action=echo"))
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    HttpResponse.BodyHandler<String> asText = HttpResponse.BodyHandlers.ofString();
    try (HttpClient client = HttpClient.newHttpClient()) {
      client.send(HttpRequest.newBuilder(base.resolve("/shop/upgrade")).build(), asText);
      for (int i = 2; i >= 0; i--) {
        HttpResponse<String> response = client.send(upload, asText);
        assertThat(response.version()).isEqualTo(HttpClient.Version.HTTP_2);
        assertThat(response.body()).isEqualTo(body);
        assertThat(response.headers().firstValue("RateLimit").orElseThrow())
            .contains("\"quota\";r=" + i);
      }
      assertThat(client.send(upload, asText).body()).contains("\"status\":429");
      HttpRequest head = HttpRequest.newBuilder(upload.uri()).HEAD().build();
      assertThat(client.send(head, asText).statusCode()).isEqualTo(429);
    }
  }

  @Test
  @Order(OWN_RULES)
  void clientThatLeavesWhileWaitingFreesItsPermitAndNeverReachesTheApplication()
      throws IOException {
    app.reloadRules(
        """
        rules:
          - {name: permit, inbound: /shop/waits/**, concurrency: {max: 1, wait: 200ms}}
          - {name: delay, inbound: /shop/waits/long, limit: {rate: 1/h, wait: 100h}}
        """);
    assertThat(http.get("/shop/waits/long").status()).isEqualTo(200);
    String target = "/shop/waits/long?tag=left";
    try (RawHttpRequest request = RawHttpRequest.sendHttp1(http.getPort(), "GET", target, "\r\n")) {
      waitUntilStatus("/shop/waits/probe", 503);
      request.resetConnection();
      waitUntilStatus("/shop/waits/probe", 200);
    }
    try (RawHttpRequest request = RawHttpRequest.sendHttp2(http.getPort(), "GET", target)) {
      waitUntilStatus("/shop/waits/probe", 503);
      request.cancelStream();
      waitUntilStatus("/shop/waits/probe", 200);
    }
    assertThat(getRequestCount("left")).isZero();
  }

  @ParameterizedTest
  @Order(OWN_RULES)
  @ValueSource(
      strings = {
        "two-routes",
        "two-handlers",
        "wildcard/7",
        "prefix/a/b",
        "regex/7",
        "mounted/inner/a",
        "mounted/outer"
      })
  void userIsDecidedAfterTheHandlerThatAuthenticates(String route) {
    app.reloadRules(
        "rules: [{name: %s, inbound: /vertx/users/**, key: [user, 'claim:org.plan'], limit: {rate: 1/h}}, {name: plan, inbound: /**, when: {'claim:org.plan': plan-of-eve}, limit: 0/s}]"
            .formatted(route.replace('/', '-')));
    String path = "/vertx/users/" + route;
    assertThat(http.getStatuses(path, 2)).as("anonymous").containsExactly(200, 429);
    assertThat(
            Stream.of("ann", "bob", "ann", "eve")
                .map(user -> http.get(path, "X-Late-User", user).status()))
        .containsExactly(200, 200, 429, 429);
  }

  @Test
  @Order(OWN_RULES)
  void routeThatAuthenticationHasFollowedIsNoEndpoint() {
    app.reloadRules("rules: [{name: alias, inbound: /vertx/alias/**, key: user, limit: 1/h}]");
    assertThat(
            Stream.of("first", "ann", "bob", "ann")
                .map(user -> http.get("/vertx/alias/a", "X-Late-User", user).status()))
        .containsExactly(200, 200, 200, 429);
  }

  @Test
  @Order(OWN_RULES)
  void undecidedUserAndUnreadBodyAreCoverageGaps() {
    app.reloadRules(
        """
        rules:
          - {name: decided, inbound: /vertx/users/**, key: user, limit: 9/h}
          - {name: undecided, inbound: /vertx/ambiguous/**, key: user, limit: 9/h}
          - {name: form, inbound: /shop/login, key: 'form:name', limit: 9/h}
          - {name: json, inbound: /shop/login, key: 'json:/name', limit: 9/h}
        """);
    assertThat(http.get("/vertx/users/prefix/a").status()).isEqualTo(200);
    assertThat(http.get("/vertx/ambiguous/a").status()).isEqualTo(200);
    assertThat(http.send("POST", "/shop/login", "name=ann").status()).isEqualTo(200);

    app.awaitStderr("WARN Rule 'undecided' uses user or a claim, and did not apply");
    app.awaitStderr("WARN Rule 'form' reads form: or json:");
    app.awaitStderr("WARN Rule 'json' reads form: or json:");
    assertThat(app.getStderr()).doesNotContain("Rule 'decided' uses");
  }

  @Test
  @Order(OWN_RULES)
  void delayForAUserKeepsTheBodyWhetherOrNotTheApplicationHasPausedIt() {
    app.reloadRules(
        "rules: [{name: paced-user, inbound: /vertx/users/**, key: user, limit: {rate: 5/s, burst: 1, wait: 1min}}]");
    for (String route : new String[] {"paused", "two-routes", "paused", "two-routes"}) {
      TestResponse response =
          http.send("POST", "/vertx/users/" + route + "?action=echo", route, "X-Late-User", "ann");
      assertThat(response.body()).isEqualTo(route);
    }
  }

  @Test
  @Order(OWN_RULES)
  void outcomeOfAGrpcResponseIsTheStatusInItsTrailers() {
    app.reloadRules(
        "rules: [{name: grpc, inbound: /vertx/grpc, breaker: {consecutive-failures: 2, open-for: 1h}}]");
    // NOT_FOUND is a success, and INTERNAL a failure. The JDK's client cannot read trailers.
    assertThat(Stream.of(5, 5, 13, 13, 0).map(code -> http.getRawStatus("/vertx/grpc?arg=" + code)))
        .containsExactly(200, 200, 200, 200, 503);
  }

  @Test
  @Order(OWN_RULES)
  void pipelinedRequestsAreDecidedInOrder() throws IOException {
    app.reloadRules(
        """
        rules:
          - {name: paced-pipeline, inbound: /shop/pipeline, limit: {rate: 20/s, burst: 1, wait: 1min}}
          - {name: refused-upload, inbound: /shop/refused, limit: 0/s}
        """);
    String format =
        "POST /shop/%s?action=echo HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n%s\r\n%s";
    String requests =
        format.formatted("pipeline", "", "<1>")
            + format.formatted("refused", "", "<2>")
            + format.formatted("pipeline", "Connection: close\r\n", "<3>");
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), http.getPort())) {
      socket.setSoTimeout(60_000);
      socket.getOutputStream().write(requests.getBytes(UTF_8));
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .containsSubsequence("200 OK", "<1>", "429 Too Many Requests", "200 OK", "<3>")
          .doesNotContain("<2>");
    }
  }

  private void waitUntilStatus(String path, int expectedStatus) {
    waitUntilAsserted(() -> assertThat(http.get(path).status()).isEqualTo(expectedStatus));
  }
}
