package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The stacks of Quarkus that the contract runs on. docs/supported.md lists the same. */
class QuarkusIT {
  @Tag("slow")
  static class RestAndGrpc extends QuarkusContract {
    @Override
    Path buildJar() throws IOException {
      return QuarkusApplication.buildJar(
          List.of("rest", "grpc"), /* proactiveAuthentication= */ true);
    }

    @Test
    void grpcCallIsChargedOnceAndItsStatusOpensTheBreaker() throws Exception {
      List<HttpHeaders> responses = sendGrpcCalls("/shop.Stock/Fail", 3);
      assertThat(responses)
          .flatExtracting(headers -> headers.allValues("grpc-status"))
          .containsExactly("13", "13", "14");
      assertThat(responses.get(1).firstValue("RateLimit").orElseThrow()).contains(";r=7;");
    }

    @Test
    void anonymousGrpcCallsShareAKey() throws Exception {
      assertThat(sendGrpcCalls("/shop.Stock/Missing", 2).getLast().allValues("grpc-status"))
          .containsExactly("8");
    }

    @Test
    void routeKeysByTheTokensUserOrElseByIp() {
      assertThat(http.getStatuses("/routes/a", 3)).containsExactly(200, 200, 429);
      assertThat(getStatusesAs("/routes/a", "ann", "ann", "bob", "ann"))
          .containsExactly(200, 200, 200, 429);
    }

    /** Returns only headers, where a response without messages has its status. */
    private List<HttpHeaders> sendGrpcCalls(String path, int callCount) throws Exception {
      URI base = URI.create("http://127.0.0.1:" + http.getPort());
      HttpRequest call =
          HttpRequest.newBuilder(base.resolve(path))
              .header("Content-Type", "application/grpc")
              .POST(HttpRequest.BodyPublishers.ofByteArray(new byte[5]))
              .build();
      List<HttpHeaders> responses = new ArrayList<>();
      try (HttpClient client = HttpClient.newHttpClient()) {
        HttpRequest upgrade = HttpRequest.newBuilder(base.resolve("/api/x/ok")).build();
        assertThat(client.send(upgrade, BodyHandlers.discarding()).version())
            .isEqualTo(HttpClient.Version.HTTP_2);
        for (int i = 0; i < callCount; i++) {
          responses.add(client.send(call, BodyHandlers.discarding()).headers());
        }
      }
      return responses;
    }
  }

  @Tag("slow")
  static class RestWithLazyAuthentication extends QuarkusContract {
    @Override
    Path buildJar() throws IOException {
      return QuarkusApplication.buildJar(List.of("rest"), /* proactiveAuthentication= */ false);
    }

    @Test
    void routeThatRequiresNoAuthenticationIsACoverageGap() {
      assertThat(http.get("/routes/a").body()).isEqualTo("ok");
      app.awaitStderr("WARN Rule 'route-user' uses user or a claim, and did not apply");
    }
  }

  @Tag("slow")
  static class ResteasyClassic extends QuarkusContract {
    @Override
    Path buildJar() throws IOException {
      return QuarkusApplication.buildJar(List.of("resteasy"), /* proactiveAuthentication= */ true);
    }
  }

  @Tag("slow")
  static class ResteasyClassicOnServlets extends QuarkusContract {
    @Override
    Path buildJar() throws IOException {
      return QuarkusApplication.buildJar(
          List.of("resteasy", "undertow"), /* proactiveAuthentication= */ true);
    }

    @Test
    void servletRequestIsChargedOnce() {
      assertChargedOnce("/servlet/limit?key=servlet");
    }

    @Test
    void servletHoldsItsPermitAfterTheClientHasLeft() throws IOException {
      assertPermitIsHeldAfterDisconnect("/servlet/hold");
    }

    @Test
    void servletKeysByTheTokensUser() {
      assertThat(getStatusesAs("/servlet/user", "eve", "eve", "flo", "eve"))
          .containsExactly(200, 200, 200, 429);
    }

    @Test
    void methodRuleInAServletReadsTheRequestAndItsRefusalIsTheResponse() {
      assertMethodRuleKeysByAccount("/servlet/quote");
    }
  }
}
