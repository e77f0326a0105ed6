package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.RawHttpRequest;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * The additional behaviour of a server whose fixture uses its security framework, and gives each
 * user the claim {@code tenant}: the first letter of the name.
 */
abstract class SecuredServerContract extends EventLoopContract {
  private static final String RULES =
      """
      rules:
        - {name: by-tenant, inbound: /shop/by-tenant, key: 'claim:tenant', limit: 1/h}
        - {name: spaced, inbound: /shop/spaced, key: user, limit: {rate: 5/s, burst: 1, wait: 1min}}
      """;

  @Test
  void uploadReleasesItsPermitWhenItsHttp2ConnectionCloses() throws IOException {
    String path = "/shop/concurrency?tag=closed-upload";
    try (RawHttpRequest _ =
        RawHttpRequest.sendHttp2(http.getPort(), "POST", path + "&action=echo")) {
      waitUntilAsserted(() -> assertThat(getRequestCount("closed-upload")).isOne());
      assertThat(http.get(path).status()).isEqualTo(503);
    }
    waitUntilAsserted(() -> assertThat(http.get(path).status()).isEqualTo(200));
  }

  @Test
  void runningHandlerKeepsItsPermitWhenItsHttp2StreamIsCancelled() throws IOException {
    String path = "/shop/concurrency?tag=cancelled";
    try (RawHttpRequest request =
        RawHttpRequest.sendHttp2(http.getPort(), "GET", path + "&action=hold")) {
      waitUntilAsserted(() -> assertThat(getRequestCount("cancelled")).isOne());
      request.cancelStream();
    }
    assertThat(http.getStatuses(path, 10)).containsOnly(503);
    http.get("/shop/x?action=release&arg=cancelled");
    waitUntilAsserted(() -> assertThat(http.get(path).status()).isEqualTo(200));
  }

  @Test
  void http2ResponsesHaveQuotaHeaders() throws Exception {
    try (HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_2).build()) {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + http.getPort() + "/shop/x"))
              .header("X-Case", "http2")
              .build();
      for (int remaining = 2; remaining >= -1; remaining--) {
        HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.version()).isEqualTo(HttpClient.Version.HTTP_2);
        assertThat(response.statusCode()).isEqualTo(remaining < 0 ? 429 : 200);
        assertThat(response.headers().allValues("X-RateLimit-Remaining"))
            .containsExactly(String.valueOf(Math.max(remaining, 0)));
      }
    }
  }

  /** Runs late, because it replaces the rules. */
  @Test
  @Order(Integer.MAX_VALUE - 1)
  void userStageReadsClaimsAndDelaysRequests() {
    app.reloadRules(RULES);

    assertThat(
            Stream.of("ann", "bob", "amy")
                .map(user -> http.get("/shop/by-tenant", "X-User", user).status()))
        .containsExactly(200, 200, 429);
    assertThat(http.getStatuses("/shop/spaced", 3, "X-User", "ann")).containsOnly(200);
  }
}
