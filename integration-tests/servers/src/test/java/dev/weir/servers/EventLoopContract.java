package dev.weir.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.Shop;
import dev.weir.harness.TestHttpClient.TestResponse;
import dev.weir.testing.redis.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * The additional behaviour of a server on which a waiting request blocks no thread. A fixture may
 * have at most {@link Shop#THREAD_COUNT} event loops, and as many worker threads.
 */
abstract class EventLoopContract extends ServerContract {
  /** Enough to block every thread, if a waiting request blocked one. */
  private static final int WAITING_COUNT = Shop.THREAD_COUNT + 4;

  private static final String RULES =
      """
      redis: {url: '%s', namespace: shop, timeout: 1min}
      rules:
        - {name: shared, inbound: /shop/shared, key: 'query:key', limit: 5/h}
        - name: delayed
          inbound: /shop/delayed
          limit: {rate: 1/h, algorithm: leaky-bucket, queue: %d, shared: false}
      """;

  /** Outlives the server, which would otherwise log an outage. */
  @AutoClose private final RedisServer redis = RedisServer.start();

  /** Runs last, because it replaces the rules. */
  @Test
  @Order(Integer.MAX_VALUE)
  void noThreadBlocksWhileRequestsWaitForRedisOrForTheirDelay() throws IOException {
    app.reloadRules(RULES.formatted(redis.getUrl(), WAITING_COUNT));
    await().atMost(Duration.ofMinutes(1)).until(() -> redis.getScriptCallCount() > 0);
    assertThat(http.getStatuses("/shop/shared", 2)).containsOnly(200);

    assertServerRespondsWhileRequestsAreDelayed();
    assertServerRespondsWhileRedisIsPaused();
  }

  /** The queue holds one request fewer than is sent, so a refusal proves that the others wait. */
  private void assertServerRespondsWhileRequestsAreDelayed() {
    assertThat(http.get("/shop/delayed").status()).isEqualTo(200);
    List<CompletableFuture<TestResponse>> responses =
        http.getConcurrently("/shop/delayed", WAITING_COUNT + 1);
    waitUntilAsserted(() -> assertThat(responses).anyMatch(Future::isDone));

    assertThat(http.getStatuses("/shop/free", 5)).containsOnly(200);
    assertThat(responses.stream().filter(Future::isDone).map(response -> response.join().status()))
        .containsExactly(429);
  }

  /** Each body arrives while its request waits, and must reach the application afterwards. */
  private void assertServerRespondsWhileRedisIsPaused() throws IOException {
    List<Socket> clients = new ArrayList<>();
    redis.pause();
    try {
      for (int key = 0; key < WAITING_COUNT; key++) {
        clients.add(sendEchoRequest(key));
      }
      assertThat(http.getStatuses("/shop/free", 20)).containsOnly(200);
      for (Socket client : clients) {
        assertThat(client.getInputStream().available()).isZero();
      }
    } finally {
      redis.resume();
    }
    for (Socket client : clients) {
      try (client) {
        assertThat(client.getInputStream().readAllBytes())
            .asString(UTF_8)
            .startsWith("HTTP/1.1 200")
            .contains("payload");
      }
    }
  }

  private Socket sendEchoRequest(int key) throws IOException {
    Socket client = new Socket(InetAddress.getLoopbackAddress(), http.getPort());
    client.setSoTimeout(60_000);
    String request =
        "POST /shop/shared?action=echo&key=%d HTTP/1.1\r\n".formatted(key)
            + "Host: localhost\r\nConnection: close\r\nContent-Length: 7\r\n\r\npayload";
    client.getOutputStream().write(request.getBytes(UTF_8));
    return client;
  }
}
