package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.handler.OnJdkServer;
import com.shop.plain.ExporterApp;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Behaviour that is specific to the JDK's server, here with no executor. */
class JdkServerIT {
  private static final String RULES =
      """
      rules:
        - {name: crash, inbound: /crash, breaker: {consecutive-failures: 2, open-for: 1h}}
        - {name: unclosed, inbound: /unclosed, concurrency: 1}
        - {name: delayed, inbound: /shop/delayed, limit: {rate: 1/h, wait: 10h}}
        - {name: blocked, inbound: [/metrics, /shop, /shop/a/b], limit: 0/s}
      """;

  @AutoClose
  private static final ForkedProcess APP =
      JvmBuilder.of(OnJdkServer.class).arguments("no-executor").rules(RULES).start();

  private final TestHttpClient http = APP.getHttpClient();

  @Test
  void metricsEndpointIsExcludedAndLogged() {
    assertThat(http.get("/metrics").status()).isEqualTo(200);
    APP.awaitStderr("Inbound rules do not guard /metrics on the JDK's server");
  }

  @Test
  @Tag("slow")
  void exporterDoesNotHideAnUnknownServer() {
    try (ForkedProcess app =
        JvmBuilder.of(ExporterApp.class).arguments("socket").rules(RULES).start()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> {
            app.getHttpClient().get("/shop");
            assertThat(app.getStderr()).contains("WARN Inbound rules guard nothing");
          });
      assertThat(app.getStderr()).doesNotContain("Hooked JDK server");
    }
  }

  @Test
  void onlyThreadIsNeverDelayed() {
    assertThat(http.getStatuses("/shop/delayed", 2)).containsExactly(200, 429);
  }

  @Test
  void ruleMatchesEachPathThatTheServerRoutesTheSameWay() {
    assertThat(Stream.of("/shopx", "/shop%3Bx", "/shop;x", "/shop%2Fa%2fb").map(http::getRawStatus))
        .containsOnly(429);
  }

  @Test
  void exceptionThatClosesTheConnectionIsAFailure() throws IOException {
    for (int i = 0; i < 2; i++) {
      try (Socket client = http.sendRawGet("/crash")) {
        assertThat(client.getInputStream().read()).isEqualTo(-1);
      }
    }
    assertThat(http.get("/crash").status()).isEqualTo(503);
  }

  @Test
  void wholeBodyReleasesThePermitWithoutAClose() {
    assertThat(http.getStatuses("/unclosed", 3)).containsOnly(200);
  }
}
