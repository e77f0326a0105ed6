package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.Shop;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.RawHttpRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Behaviour that is specific to Undertow's own handlers. */
class UndertowHandlersIT {
  private static final String RULES =
      """
      admin: {port: 0}
      rules: [{name: pool, inbound: /shop/pool, concurrency: 100}]
      """;

  /**
   * Undertow never runs or completes a request that is queued for a worker on such a connection.
   */
  @Test
  void closedHttp2ConnectionReleasesThePermitOfAQueuedRequest() throws IOException {
    try (ForkedProcess app = HandlerJvms.forUndertow("2.4.4.Final").rules(RULES).start()) {
      int port = app.getPort();
      List<RawHttpRequest> downloads = new ArrayList<>();
      for (int i = 0; i < Shop.THREAD_COUNT; i++) {
        downloads.add(RawHttpRequest.sendHttp1(port, "GET", "/shop/pool?action=download", "\r\n"));
        downloads.getLast().awaitResponseStart();
      }
      waitUntilInFlight(app, Shop.THREAD_COUNT);
      try (RawHttpRequest _ = RawHttpRequest.sendHttp2(port, "GET", "/shop/pool")) {
        waitUntilInFlight(app, Shop.THREAD_COUNT + 1);
      }

      waitUntilInFlight(app, Shop.THREAD_COUNT);

      for (RawHttpRequest download : downloads) {
        download.close();
      }
      waitUntilInFlight(app, 0);
      assertThat(app.getStderr()).doesNotContain("[weir] ERROR");
    }
  }

  private static void waitUntilInFlight(ForkedProcess app, int callCount) {
    await()
        .atMost(ForkedProcess.DEFAULT_TIMEOUT)
        .untilAsserted(
            () -> assertThat(app.readMetric("weir_calls_in_flight")).isEqualTo(callCount));
  }
}
