package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.RawHttpRequest;
import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The contract, and what is particular to Micronaut. */
abstract class MicronautContract extends SecuredServerContract {

  @Test
  void methodRuleReadsTheRequestOnMicronautsExecutor() {
    assertThat(
            Stream.of("executor-a", "executor-b", "executor-a")
                .map(user -> http.get("/shop/executor?arg=by-user", "X-User", user).status()))
        .containsExactly(200, 200, 429);
  }

  @Test
  void parameterAfterASemicolonIsCharged() {
    assertThat(http.get("/shop/keys/query?action=id&x=1;id=9").status()).isEqualTo(429);
  }

  @Test
  void webSocketHandshakeIsGuardedByUser() throws IOException {
    List<Integer> statuses = new ArrayList<>();
    for (String user : List.of("socket-a", "socket-b", "socket-a")) {
      statuses.add(sendHandshake("/shop/by-user/socket", "X-User: " + user));
    }
    assertThat(statuses).containsExactly(101, 101, 429);
  }

  /** Micronaut passes such a request to the filters without its usual routing. */
  @Test
  void webSocketHeadersCannotBypassARule() throws IOException {
    assertThat(sendHandshake("/shop/keys/accounts/9/x?tag=socket", "X-User: ann")).isEqualTo(429);
    assertThat(getRequestCount("socket")).isZero();
  }

  @Test
  void quotaHeadersDoNotAccumulateInASharedResponse() {
    for (int i = 0; i < 2; i++) {
      http.get("/shop/constant", "X-Case", "constant");
    }
    assertThat(http.get("/shop/constant", "X-Case", "constant").header("RateLimit"))
        .matches("\"any-path\";r=0;[^,]+");
  }

  /** Runs late, because it replaces the rules. */
  @Test
  @Order(Integer.MAX_VALUE - 1)
  void queuedRequestIsDroppedWhenItsClientLeaves() throws IOException {
    app.reloadRules(
        "rules: [{name: queue, inbound: /shop/queue, concurrency: {max: 1, wait: 1min}}]");
    CompletableFuture<TestResponse> held =
        http.sendAsync("GET", "/shop/queue?tag=first&action=hold", "");
    waitUntilAsserted(() -> assertThat(getRequestCount("first")).isOne());
    try (RawHttpRequest _ =
        RawHttpRequest.sendHttp1(http.getPort(), "GET", "/shop/queue?tag=left", "\r\n")) {
      // The server has one event loop, which has then read the earlier request.
      assertThat(http.getStatuses("/shop/free", 5)).containsOnly(200);
    }
    assertThat(http.getStatuses("/shop/free", 5)).containsOnly(200);

    http.get("/shop/x?action=release&arg=first");

    assertThat(held.join().status()).isEqualTo(200);
    waitUntilAsserted(() -> assertThat(http.get("/shop/queue").status()).isEqualTo(200));
    assertThat(getRequestCount("left")).isZero();
  }

  private int sendHandshake(String target, String header) throws IOException {
    String headers =
        """
        Connection: Upgrade\r
        Upgrade: websocket\r
        Sec-WebSocket-Version: 13\r
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r
        """;
    try (RawHttpRequest request =
        RawHttpRequest.sendHttp1(http.getPort(), "GET", target, headers + header + "\r\n\r\n")) {
      return request.readStatus();
    }
  }
}
