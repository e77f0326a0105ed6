package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rate-limit behaviour that every server must have. */
abstract class LimitContract extends KeyContract {
  private static final String[] FORM_CONTENT_TYPE = {
    "Content-Type", "application/x-www-form-urlencoded"
  };

  @Test
  void refusesRequestsOverTheLimitBeforeAnyFilter() {
    TestResponse first = http.get("/shop/plain?tag=plain");
    assertThat(first.body()).isEqualTo("ok");
    assertThat(first.header("RateLimit-Policy")).isEqualTo("\"plain\";q=3;w=3600");
    assertThat(first.header("RateLimit")).startsWith("\"plain\";r=2;t=");
    assertThat(http.getStatuses("/shop/plain?tag=plain", 2)).containsExactly(200, 200);

    TestResponse refused = http.get("/shop/plain?tag=plain");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Content-Type")).isEqualTo("application/problem+json");
    assertThat(refused.body()).contains("\"violated-policies\":[\"plain\"]");
    assertThat(Integer.parseInt(refused.header("Retry-After"))).isBetween(1, 1200);
    assertThat(getRequestCount("plain")).isEqualTo(3);
  }

  @Test
  void equivalentPathsCannotBypassARule() {
    assertThat(http.get("/shop/api/login?tag=login").status()).isEqualTo(200);
    String pathVariants =
        "/shop/api/%6cogin /shop/api//login /shop/api/./login /shop/api/x/../login /shop/api/login/"
            + " /shop/api/login;jsessionid=1 /shop;a=b/api;c/login /%73hop/api/login"
            + " /shop/api/%2e/login //shop/api/login http://localhost/shop/api/login";
    for (String target : pathVariants.split(" ", -1)) {
      assertThat(http.getRawStatus(target + "?tag=login")).as(target).isIn(400, 404, 429);
    }
    assertThat(http.get("/shop/api/login?tag=login", "X-Forwarded-Prefix", "/other").status())
        .isEqualTo(429);
    assertThat(getRequestCount("login")).isEqualTo(1);
    assertThat(http.getStatuses("/shop/api/loginx", 2)).containsExactly(200, 200);
  }

  @Test
  void headIsChargedOnceAsAGet() {
    assertThat(http.get("/shop/report").header("RateLimit")).contains("r=1");
    assertThat(http.send("HEAD", "/shop/report", "").header("RateLimit")).contains("r=0");
    assertThat(http.send("HEAD", "/shop/report", "").status()).isEqualTo(429);
    assertThat(http.send("POST", "/shop/report", "").status()).isEqualTo(200);
  }

  @Test
  void queryKeyDoesNotConsumeTheBodyOrSetItsEncoding() {
    assertThat(
            http.send("POST", "/shop/echo?action=echo&key=a", "x=1&y=2", FORM_CONTENT_TYPE).body())
        .isEqualTo("x=1&y=2");
    assertThat(
            http.send("POST", "/shop/echo?action=echo&key=a", "x=1&y=2", FORM_CONTENT_TYPE)
                .status())
        .isEqualTo(429);
    assertThat(
            http.send("POST", "/shop/echo?action=form&key=b", "n=%C3%A9", FORM_CONTENT_TYPE).body())
        .isEqualTo("é");
  }

  @Test
  void preflightsAreNotChargedAndRefusalsHaveCorsHeaders() {
    String origin = "https://app.example";
    List<TestResponse> responses = new ArrayList<>();
    for (int round = 0; round < 3; round++) {
      TestResponse preflight =
          http.send(
              "OPTIONS",
              "/shop/browser",
              "",
              "Origin",
              origin,
              "Access-Control-Request-Method",
              "GET");
      assertThat(preflight.status()).isNotEqualTo(429);
      responses.add(http.get("/shop/browser", "Origin", origin));
    }
    assertThat(responses).extracting(TestResponse::status).containsExactly(200, 200, 429);
    assertThat(responses.get(0).header("Access-Control-Allow-Origin")).isNull();
    assertThat(responses.get(2).header("Access-Control-Allow-Origin")).isEqualTo(origin);
    assertThat(responses.get(2).header("Access-Control-Expose-Headers")).contains("Retry-After");
  }

  @Test
  void usesForwardedAddressOnlyFromATrustedProxy() throws IOException {
    assertThat(List.of(getStatusForwardedFor("203.0.113.1"), getStatusForwardedFor("203.0.113.2")))
        .containsExactly(200, 429);

    app.reloadRules("trusted-proxies: 127.0.0.1\n" + readRules());
    assertThat(
            List.of(
                getStatusForwardedFor("203.0.113.7:5001"),
                getStatusForwardedFor("203.0.113.7:5002")))
        .containsExactly(200, 429);
    assertThat(
            List.of(
                getStatusForwardedFor("[2001:db8::1]:443"), getStatusForwardedFor("[2001:db8::2]")))
        .containsExactly(200, 429);
    assertThat(
            Stream.of("64:ff9b::c000:247", "64:ff9b::c000:248", "192.0.2.71")
                .map(this::getStatusForwardedFor))
        .as("clients behind NAT64")
        .containsExactly(200, 200, 429);
    assertThat(
            http.get(
                    "/shop/by-ip",
                    "X-Forwarded-For",
                    "198.51.100.1",
                    "X-Forwarded-For",
                    "203.0.113.7")
                .status())
        .isEqualTo(429);
  }

  @Test
  void readsTheHostAndCookies() {
    assertThat(http.getStatuses("/shop/by-host", 2, "Cookie", "plan=paid"))
        .containsExactly(200, 200);
    assertThat(http.getStatuses("/shop/by-host", 2, "Cookie", "a=b; plan=free"))
        .containsExactly(200, 429);
  }

  @Test
  void keysByThePrincipalThatAFilterSets() {
    if (!hasPrincipal()) {
      assertUserRuleIsSkippedAndReported("/shop/by-user");
      return;
    }
    assertThat(
            Stream.of("ann", "bob", "ann")
                .map(user -> http.get("/shop/by-user", "X-User", user).status()))
        .containsExactly(200, 200, 429);

    TestResponse anonymous = http.get("/shop/by-user");
    assertThat(anonymous.status()).isEqualTo(200);
    assertThat(anonymous.header("Set-Cookie")).isNull();
    assertThat(http.get("/shop/by-user").body()).contains("\"violated-policies\":[\"by-user\"]");
    assertThat(http.get("/shop/by-user", "X-User", "null").status()).isEqualTo(200);
  }

  @Test
  void userStageRefusalIsNotAnOutcomeForTheRequestStage() {
    if (!hasPrincipal()) {
      assertUserRuleIsSkippedAndReported("/shop/by-user/guarded");
      return;
    }
    TestResponse admitted = http.get("/shop/by-user/guarded", "X-User", "cy");
    assertThat(admitted.header("RateLimit")).contains("\"before-user\";r=99", "\"by-user\";r=0");
    assertThat(http.getStatuses("/shop/by-user/guarded", 5, "X-User", "cy")).containsOnly(429);
  }

  private void assertUserRuleIsSkippedAndReported(String path) {
    assertThat(http.getStatuses(path, 2, "X-User", "ann")).containsOnly(200);
    app.awaitStderr("WARN Rule 'by-user' uses user or a claim, and did not apply");
  }

  @Test
  void respondsWithTheFallback() {
    TestResponse response = http.get("/shop/fallback");
    assertThat(response.status()).isEqualTo(200);
    assertThat(response.header("X-Stale")).isEqualTo("yes");
    assertThat(response.body()).isEqualTo("später");
  }

  @Test
  void chargesOnlyTheListedStatuses() {
    for (int i = 0; i < 4; i++) {
      await().until(() -> http.get("/shop/sign-in").status() == 200);
    }
    for (int i = 0; i < 2; i++) {
      await().until(() -> http.get("/shop/sign-in?action=status&arg=401").status() == 401);
    }
    assertThat(http.get("/shop/sign-in").status()).isEqualTo(429);
  }

  @Test
  void delayedRequestRunsOnAnApplicationThread() {
    assertThat(
            http.getConcurrently("/shop/delayed?action=thread", 3).stream()
                .map(CompletableFuture::join))
        .allMatch(response -> response.status() == 200 && !response.body().startsWith("weir"));
  }

  private int getStatusForwardedFor(String address) {
    return http.get("/shop/by-ip", "X-Forwarded-For", address).status();
  }
}
