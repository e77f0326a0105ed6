package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.plain.UnknownServerApp;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Weir reports traffic that its rules appear to guard and do not. */
class CoverageGapIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final String ADMIN = "admin: {port: 0}\n";
  private static final String INBOUND_RULES =
      ADMIN + "rules: [{name: api, inbound: /**, key: ip, limit: 1000/s}]\n";

  @Test
  void unknownServerIsReportedWithItsPortUntilItsRulesAreRemoved() {
    assertUnknownServerIsReported("channel");
  }

  @Test
  @Tag("slow")
  void unknownServerOnABlockingSocketIsReported() {
    assertUnknownServerIsReported("socket");
  }

  @Test
  void unsupportedClientIsNamedOnceThereIsAnOutboundRule() {
    try (ForkedProcess app =
        JvmBuilder.of(UnknownServerApp.class)
            .libraries("commons-httpclient:commons-httpclient:3.1")
            .arguments("socket", "org.apache.commons.httpclient.HttpMethodDirector")
            .rules(ADMIN + "rules: []")
            .start()) {
      assertThat(app.getPort()).isPositive();
      assertThat(app.readMetric("weir_coverage_gaps")).isZero();

      app.reloadRules(ADMIN + "rules: [{name: all, outbound: '*', breaker: true}]");

      app.awaitStderr("WARN The Commons HttpClient 3 client is loaded and is not supported");
      assertThat(fetchAdminPage(app, "/metrics"))
          .contains("weir_coverage_gaps{kind=\"unsupported_client\"} 1");
    }
  }

  @Test
  void userRuleOnAServerWithoutAPrincipalIsReported() {
    String rules =
        """
        rules:
          - {name: by-user, inbound: /shop/by-user, key: user, limit: 1/h}
          - {name: by-claim, inbound: /shop/by-claim, when: {'claim:plan': free}, limit: 1/h}
          - {name: not-requested, inbound: /shop/other, key: user, limit: 1/h}
          - {name: quote, method: com.shop.Pricing#quoteByUser, key: user, limit: 1/h}
        """;
    try (ForkedProcess app = HandlerJvms.forReactorNetty("1.4.1").rules(ADMIN + rules).start()) {
      app.getHttpClient().get("/shop/by-claim");
      app.getHttpClient().get("/shop/by-user?action=call&arg=by-user");

      app.awaitStderr("WARN A method rule uses user or a claim, which have no value");
      app.awaitStderr("WARN Rule 'by-user' uses user or a claim");
      assertThat(fetchAdminPage(app, "/metrics"))
          .contains("weir_coverage_gaps{kind=\"undecided_user\"} 2");
    }
  }

  @Test
  void untrustedProxyIsReportedUntilItIsTrusted() {
    try (ForkedProcess app = ShopJvms.forTomcat().rules(INBOUND_RULES).start()) {
      sendRequestsUntilWarned(app, "WARN All clients of the proxy at 127.0.0.1 share one ip");
      assertThat(app.getStderr()).containsOnlyOnce("WARN").contains("trusted-proxies");
      assertThat(app.readMetric("weir_coverage_gaps")).isOne();

      app.reloadRules(INBOUND_RULES + "trusted-proxies: [127.0.0.1]");

      await().atMost(TIMEOUT).until(() -> app.readMetric("weir_coverage_gaps") == 0);
    }
  }

  private static void assertUnknownServerIsReported(String listenerType) {
    try (ForkedProcess app =
        JvmBuilder.of(UnknownServerApp.class)
            .arguments(listenerType)
            .rules(INBOUND_RULES)
            .start()) {
      sendRequestsUntilWarned(app, "WARN Inbound rules guard nothing");
      assertThat(app.getStderr())
          .contains("accepts connections on port " + app.getPort() + ",")
          .doesNotContain("Hooked", "ERROR");
      assertThat(app.readMetric("weir_coverage_gaps")).isOne();
      assertThat(fetchAdminPage(app, "/status")).contains("\"kind\":\"unknown_server\"");

      app.reloadRules(ADMIN + "rules: []");

      await().atMost(TIMEOUT).until(() -> app.readMetric("weir_coverage_gaps") == 0);
    }
  }

  /** The admin port is read too, since its connections must not count as the application's. */
  private static void sendRequestsUntilWarned(ForkedProcess app, String warning) {
    await()
        .atMost(TIMEOUT)
        .untilAsserted(() -> {
          app.readMetric("weir_coverage_gaps");
          app.getHttpClient().get("/shop/x", "X-Forwarded-For", "203.0.113.7");
          assertThat(app.getStderr()).contains(warning);
        });
  }

  private static String fetchAdminPage(ForkedProcess app, String path) {
    return new TestHttpClient(app.awaitAdminPort()).get(path).body();
  }
}
