package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.TestHttpClient.TestResponse;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The rules for calls inside a request: they read its sources, and an uncaught refusal becomes its
 * response.
 */
abstract class InnerCallContract extends OutcomeContract {
  private static final String CALL = "/shop/x?action=call&arg=";

  @Test
  void methodRuleKeysByTheClientAddress() {
    assertThat(http.getStatuses(CALL + "by-ip", 2)).containsExactly(200, 429);
    assertThat(app.getStderr()).doesNotContain("Rule 'quote-by-ip' cannot read");
  }

  @Test
  void methodRuleKeysByThePrincipalThatAFilterSets() {
    assertThat(
            Stream.of("ann", "bob", "ann")
                .map(user -> http.get(CALL + "by-user", "X-User", user).status()))
        .as("without a principal, all calls lack their key and share one quota")
        .containsExactly(200, hasPrincipal() ? 200 : 429, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"call", "async-call"})
  void uncaughtMethodRefusalGetsTheUsualResponse(String action) {
    String path = "/shop/x?arg=by-header&action=" + action;
    assertThat(http.get(path, "X-Account", action + "-a").body()).isEqualTo("ok");
    assertThat(http.get(path, "X-Account", action + "-b").body()).isEqualTo("ok");

    TestResponse refused =
        http.get(path, "X-Account", action + "-a", "Origin", "https://app.example");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Content-Type")).isEqualTo("application/problem+json");
    assertThat(refused.body())
        .startsWith("{")
        .endsWith("\"violated-policies\":[\"quote-by-header-1h\"]}");
    assertThat(refused.header("Retry-After")).matches("\\d+");
    assertThat(refused.header("RateLimit")).contains("\"quote-by-header-1h\";r=0;");
    assertThat(refused.header("Access-Control-Allow-Origin")).isEqualTo("https://app.example");
    assertThat(refused.header("X-Frame-Options")).isEqualTo("DENY");
    assertThat(refused.header("ETag")).isNull();
    assertThat(app.getStderr()).doesNotContain("MethodRefusedException");
  }

  @ParameterizedTest
  @ValueSource(strings = {"open-breaker", "outbound"})
  void otherUncaughtRefusalsGet503(String call) {
    TestResponse refused = http.get(CALL + call, "X-Case", call);
    assertThat(refused.status()).isEqualTo(503);
    assertThat(refused.body())
        .contains("#temporary-reduced-capacity", "\"status\":503", "[\"" + call + "\"]");
    assertThat(refused.header("RateLimit")).matches("\"any-path\";r=2;[^,]+");
  }

  @Test
  void uncaughtRefusalGetsTheRulesFallbackResponse() {
    TestResponse response = http.get(CALL + "fallback");
    assertThat(response.status()).isEqualTo(200);
    assertThat(response.body()).isEqualTo("last price");
  }

  /** The future's {@code CompletionException} wraps the refusal. */
  @Test
  void callOnAnotherThreadHasNoSourcesAndIsLogged() {
    assertThat(http.get(CALL + "other-thread", "X-Account", "a").status()).isEqualTo(200);
    app.awaitStderr(
        "Rule 'other-thread' cannot read header:x-account for a call of quoteOnOtherThread");
    assertThat(http.get(CALL + "other-thread", "X-Account", "b").status()).isEqualTo(429);
  }
}
