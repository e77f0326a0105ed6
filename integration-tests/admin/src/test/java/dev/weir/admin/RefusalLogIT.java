package dev.weir.admin;

import static dev.weir.admin.AdminFixtures.waitUntilAsserted;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.Strictness;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.StubUpstreamServer;
import dev.weir.harness.TestHttpClient;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Finds single refusals in the JSON log of one application. */
class RefusalLogIT {
  private static final Gson STRICT_JSON =
      new GsonBuilder().setStrictness(Strictness.STRICT).create();
  private static final String TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
  private static final String TRACEPARENT = "00-" + TRACE_ID + "-00f067aa0ba902b7-01";
  private static final String RULES =
      """
      admin: {port: 0}
      log: {format: json, refusals: 100/s}
      rules:
        - {name: api, inbound: /api/**, key: 'header:X-Key', limit: [1000/s, 0/h]}
        - {name: search, inbound: /search/**, key: 'query:q', show-keys: true, limit: 0/s}
        - {name: bank, outbound: 127.0.0.1/pay, limit: 0/s}
        - {name: handler, method: 'com.shop.admin.AdminTestApp#doGet', limit: 0/s, mode: shadow}
      """;

  private static ForkedProcess app;

  @BeforeAll
  static void startApp() {
    app = AdminFixtures.startTestApp(RULES);
  }

  @AfterAll
  static void stopApp() {
    app.close();
  }

  @Test
  void keyThatIsRefusedOnceIsFoundAmongAThousand() throws Exception {
    TestHttpClient http = app.getHttpClient();
    for (int i = 0; i < 2 * 999; i++) {
      assertThat(http.get("/api/orders", "X-Key", "sk_live_" + i % 999).status()).isEqualTo(429);
      if (i == 500) {
        http.get("/api/orders/42?card=4111", "X-Key", "sk_live_rare", "traceparent", TRACEPARENT);
      }
    }
    byte[] digest = MessageDigest.getInstance("SHA-256").digest("sk_live_rare".getBytes(UTF_8));

    JsonObject line = awaitLine("weir.key", "sha256:" + HexFormat.of().formatHex(digest, 0, 8));
    assertThat(line.remove("@timestamp").getAsString()).matches("[-0-9]{10}T[:.0-9]{12}Z");
    line.remove("weir.key");
    assertThat(line)
        .isEqualTo(
            STRICT_JSON.fromJson(
                """
                {"log.level": "INFO", "message": "Rule api refused a call", "ecs.version": "8.11.0",
                 "event.dataset": "weir", "event.action": "refused", "event.reason": "limit",
                 "rule.name": "api", "weir.limit": "api-1h", "http.request.method": "GET",
                 "url.path": "/api/orders/42", "trace.id": "%s", "weir.count": 1}
                """
                    .formatted(TRACE_ID),
                JsonObject.class));
    assertThat(app.getStderr()).doesNotContain("sk_live", "card=", "[weir]");
    assertThat(AdminFixtures.fetchMetrics(app))
        .contains(
            "weir_refusals_total{limit=\"api-1h\",reason=\"limit\",rule=\"api\"} 1999.0",
            "weir_refusals_total{limit=\"api-1s\",reason=\"limit\",rule=\"api\"} 0.0",
            "weir_shadow_refusals_total{limit=\"api-1h\",reason=\"limit\",rule=\"api\"} 0.0",
            "weir_decisions_total{outcome=\"refused\",rule=\"api\"} 1999.0",
            "weir_unlogged_refusals_total 0.0");
  }

  @Test
  void textFromARequestStaysText() {
    assertThat(
            app.getHttpClient().getRawStatus("/search/%22%7D%0A%7B%1B%C3%A9?q=%22,%22a%22:%22%0A"))
        .isEqualTo(429);
    JsonObject line = awaitLine("url.path", "/search/\"}\n{\u001b\u00e9");
    assertThat(line.get("weir.key").getAsString()).startsWith("\",\"a\":\"");
    assertThat(line.has("a")).isFalse();
  }

  @Test
  void callsInsideARequestHaveItsTraceId() {
    try (StubUpstreamServer upstream = StubUpstreamServer.start()) {
      app.getHttpClient()
          .get("/checkout?call=" + upstream.getUrl("/pay"), "traceparent", TRACEPARENT);
    }
    JsonObject outbound = awaitLine("url.path", "/pay");
    assertThat(outbound.get("url.domain").getAsString()).isEqualTo("127.0.0.1");
    assertThat(outbound.get("trace.id").getAsString()).isEqualTo(TRACE_ID);
    JsonObject method = awaitLine("url.path", "/checkout");
    assertThat(method.get("event.action").getAsString()).isEqualTo("shadow_refused");
    assertThat(method.get("trace.id").getAsString()).isEqualTo(TRACE_ID);
  }

  @Test
  void validationErrorsOfAReloadAreOneObject() {
    app.saveRules(RULES + "nonsense: 1\n");
    waitUntilAsserted(() ->
        assertThat(findLines("log.level", "WARN"))
            .anySatisfy(line ->
                assertThat(line.get("message").getAsString())
                    .contains("Not reloaded", "\n", "nonsense")));
  }

  private static JsonObject awaitLine(String field, String value) {
    waitUntilAsserted(
        () -> assertThat(findLines(field, value)).as("%s=%s", field, value).hasSize(1));
    return findLines(field, value).get(0);
  }

  /** Tomcat also logs to stderr. */
  private static List<JsonObject> findLines(String field, String value) {
    String stderr = app.getStderr();
    return stderr
        .substring(0, stderr.lastIndexOf('\n') + 1)
        .lines()
        .filter(line -> line.startsWith("{"))
        .map(line -> STRICT_JSON.fromJson(line, JsonObject.class))
        .filter(line -> line.has(field) && line.get(field).getAsString().equals(value))
        .toList();
  }
}
