package dev.weir.servers;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.TestHttpClient.TestResponse;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** On every server, a caller has one key however a request spells or repeats its value. */
abstract class KeyContract extends ShopTestBase {
  private static final String UUID = "123e4567-e89b-12d3-a456-426614174000";
  private static final String UPPER_CASE_UUID = "123E4567-E89B-12D3-A456-426614174000";

  @Test
  void authorizationSchemeIgnoresCase() {
    assertThat(
            getHeaderStatuses(
                "token", "Authorization", "Bearer T", "bearer T", "BEARER  T", "Bearer U"))
        .containsExactly(200, 429, 429, 200);
    assertThat(getHeaderStatuses("token", "Authorization", "bearer blocked")).containsExactly(429);
  }

  /** Returns true if {@code form:} and {@code json:} have values on the server. */
  boolean suppliesBody() {
    return this instanceof BodyContract;
  }

  @Test
  void bodySourceIsSuppliedOrReportedAsAGap() {
    List<Integer> statuses =
        Stream.of("n=1", "n=2")
            .map(form ->
                http.send("POST", "/shop/body/gap", form, "Content-Type", BodyContract.FORM)
                    .status())
            .toList();
    if (suppliesBody()) {
      assertThat(statuses).containsExactly(200, 200);
    } else {
      assertThat(statuses).containsExactly(200, 429);
      app.awaitStderr("Rule 'body-gap' reads form: or json:");
    }
  }

  @Test
  void chargeReadsAResponseHeader() {
    for (String action : List.of("ok", "ok", "own-quota")) {
      // The previous request holds the only permit until its end has been reported.
      await().until(() -> http.get("/shop/charge-header?action=" + action).status() == 200);
    }
    assertThat(http.getStatuses("/shop/charge-header", 3)).containsOnly(429);
  }

  @Test
  void identifierInAPathHasOneForm() {
    assertThat(getPathStatuses("tenants/%s/report", "09", "+9", "0x9", "%209")).containsOnly(429);
    assertThat(getPathStatuses("tenants/%s/report", "7", "+7", UUID, UPPER_CASE_UUID))
        .containsExactly(200, 429, 200, 429);
    assertThat(getPathStatuses("accounts/%s/report", "9", "09", "90"))
        .containsExactly(429, 429, 200);
  }

  @Test
  void identifierInAQueryHasOneForm() {
    assertThat(
            getPathStatuses("query?id=%s", "ann@example.com", "Ann%40example.com", "7", "+7", "09"))
        .containsExactly(200, 429, 200, 429, 429);
  }

  @Test
  void repeatedQueryParameterIsChargedToEachValue() {
    assertThat(
            getPathStatuses(
                "query?%s",
                "id=a&id=9",
                "id=9&id=a",
                "id=&id=9",
                "id=a&id=b&id=b",
                "id=b",
                "id=c&id=a",
                "id=c"))
        .containsExactly(429, 429, 429, 200, 429, 429, 200);
  }

  @Test
  void repeatedHeaderIsChargedToEachValue() {
    assertThat(http.get("/shop/keys/header", "X-Id", "a", "x-id", "9").status()).isEqualTo(429);
    TestResponse admitted = http.get("/shop/keys/header", "X-Id", "a", "X-Id", "b");
    assertThat(admitted.status()).isEqualTo(200);
    assertThat(admitted.header("RateLimit")).containsOnlyOnce("key-header");
    assertThat(getHeaderStatuses("header", "X-Id", "a", "b", "09", "c"))
        .containsExactly(429, 429, 429, 200);
  }

  @Test
  void repeatedCookieIsChargedToEachValue() {
    assertThat(getHeaderStatuses("cookie", "Cookie", "id=a; id=9", "id=%39", "id=a; id=b", "id=b"))
        .containsExactly(429, 429, 200, 429);
  }

  /** Servers parse these differently. The value 9 has the rate {@code 0/s}. */
  @Test
  void blockedValueNeverReachesTheApplicationThroughMalformedInput() {
    String cookiePath = "/shop/keys/cookie?action=id";
    assertThat(http.get(cookiePath, "Cookie", "id=valid").body()).isEqualTo("valid");
    for (String header :
        List.of("id=9=", "id=9=x", "id=9 x", "id=9@x", "id=9, a=1", ",id=9", "a=1, id=9")) {
      assertThat(http.get(cookiePath, "Cookie", header).body()).as(header).isNotEqualTo("9");
    }
    assertThat(http.get("/shop/keys/query?action=id&id=valid").body()).isEqualTo("valid");
    assertThat(http.get("/shop/keys/query?action=id&=id=9").body()).isNotEqualTo("9");
  }

  @Test
  void requestWithTooManyValuesIsRefused() {
    String query = IntStream.range(100, 133).mapToObj(i -> "id=" + i).collect(joining("&"));

    TestResponse refused = http.get("/shop/keys/query?" + query);

    assertThat(refused.status()).isEqualTo(400);
    assertThat(refused.body()).contains("too many different values", "[\"key-query\"]");
    assertThat(getPathStatuses("query?id=%s", "100")).containsExactly(200);
  }

  @Test
  void overriddenMethodMatchesButEarnsNoExemption() {
    String order = "/shop/keys/orders/1";
    assertThat(http.send("DELETE", order, "").status()).isEqualTo(200);
    assertThat(http.send("POST", order + "?_method=DELETE", "").status()).isEqualTo(429);
    assertThat(http.send("POST", order + "?_method=put&%5Fmethod=delete", "").status())
        .isEqualTo(429);
    assertThat(http.send("POST", order, "", "X-HTTP-Method-Override", "DELETE").status())
        .isEqualTo(429);
    assertThat(http.send("POST", order, "").status()).isEqualTo(200);

    assertThat(http.get("/shop/keys/writes").status()).isEqualTo(200);
    assertThat(http.send("POST", "/shop/keys/writes?_method=GET", "").status()).isEqualTo(429);
  }

  @Test
  void pathVariableIsMaskedInTheLog() {
    assertThat(getPathStatuses("reset/%s", "hunter2", "hunter2")).containsExactly(200, 429);

    app.awaitStderr("Rule key-secret banned sha256:f52fbd32b2b3b86f for");
    assertThat(app.getStderr()).doesNotContain("hunter2");
  }

  private List<Integer> getPathStatuses(String targetFormat, String... values) {
    return Stream.of(values)
        .map(value -> http.get("/shop/keys/" + targetFormat.replace("%s", value)).status())
        .toList();
  }

  private List<Integer> getHeaderStatuses(String path, String header, String... values) {
    return Stream.of(values)
        .map(value -> http.get("/shop/keys/" + path, header, value).status())
        .toList();
  }
}
