package dev.weir.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.RawHttpRequest;
import dev.weir.harness.TestHttpClient;
import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a Quarkus application must do on each of its stacks. Its users send signed JWTs. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class QuarkusContract {
  private static final Pattern LISTENING_LINE =
      Pattern.compile("Listening on: http://127.0.0.1:(\\d+)\\R");

  private KeyPair issuerKeys;

  ForkedProcess app;
  TestHttpClient http;

  /** Returns the result of {@link QuarkusApplication#buildJar}. */
  abstract Path buildJar() throws IOException;

  @BeforeAll
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void startApplication() throws IOException, GeneralSecurityException {
    issuerKeys = KeyPairGenerator.getInstance("RSA").generateKeyPair();
    String publicKey = Base64.getEncoder().encodeToString(issuerKeys.getPublic().getEncoded());
    app =
        JvmBuilder.ofLaunchTarget("-jar", buildJar().toString())
            .options(
                "-Dquarkus.http.host=127.0.0.1",
                "-Dquarkus.http.port=0",
                "-Dquarkus.grpc.server.use-separate-server=false",
                "-Dmp.jwt.verify.issuer=shop",
                "-Dmp.jwt.verify.publickey=" + publicKey)
            .rules(Files.readString(QuarkusApplication.SOURCE_DIRECTORY.resolve("rules.yaml")))
            .start();
    http = new TestHttpClient(Integer.parseInt(app.awaitStdout(LISTENING_LINE).group(1)));
  }

  @AfterAll
  void stopApplicationAndAssertNoAgentError() {
    app.close();
    assertThat(app.getStderr())
        .contains("Hooked Vert.x server")
        .doesNotContain("[weir] ERROR", "is not supported", "cannot read", "do not guard");
    assertThat(app.getStdout()).doesNotContain("MethodRefusedException");
  }

  @Test
  void requestIsChargedOnce() {
    assertChargedOnce("/api/limit/ok?key=jaxrs");
  }

  @ParameterizedTest
  @ValueSource(strings = {"dev.weir.request", "dev.weir.vertx", "weir-request-bin", "Content-Type"})
  void noHeaderSkipsTheDecision(String name) {
    String path = "/api/limit/ok?key=" + name;
    for (int i = 0; i < 3; i++) {
      http.get(path, name, "application/grpc");
    }
    assertThat(http.get(path).status()).isEqualTo(429);
  }

  @Test
  void failuresOpenTheBreaker() {
    assertThat(http.getStatuses("/api/breaker/missing", 3)).containsOnly(404);
    assertThat(http.getStatuses("/api/breaker/throw", 2)).containsOnly(500);
    assertThat(http.get("/api/breaker/ok").status()).isEqualTo(503);
  }

  @Test
  void keysByTheTokensUser() {
    assertThat(getStatusesAs("/api/user/secured", "ann", "ann", "bob", "ann"))
        .containsExactly(200, 200, 200, 429);
  }

  @Test
  void keysByThePrincipalThatAFilterSets() {
    assertThat(
            Stream.of("cy", "cy", "di", "cy")
                .map(user -> http.get("/api/user/ok", "X-User", user).status()))
        .containsExactly(200, 200, 200, 429);
  }

  @Test
  void anonymousRequestsShareAKey() {
    assertThat(http.getStatuses("/api/user/ok", 2)).containsOnly(200);
    TestResponse refused = http.get("/api/user/ok");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Content-Type")).startsWith("application/problem+json");
    assertThat(refused.body()).contains("\"violated-policies\":[\"by-user\"]");
  }

  @Test
  void readsTheTokensClaims() {
    assertThat(getStatusesAs("/api/plan/secured", "paid", "free")).containsExactly(200, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"paced", "paced-user"})
  void delayedRequestKeepsItsBodyAndRunsOnAWorker(String rule) {
    String path = "/api/" + rule + "/echo";
    String[] token = createAuthorization("ann");
    List<CompletableFuture<TestResponse>> responses =
        Stream.of(token, token, token, new String[0], new String[0], new String[0])
            .map(headers -> http.sendAsync("POST", path, "abc", headers))
            .toList();
    assertThat(responses.stream().map(response -> response.join().body()))
        .allMatch(body -> body.startsWith("abc on executor-thread"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"quote", "async-quote"})
  void methodRuleReadsTheRequestAndItsRefusalIsTheResponse(String resource) {
    assertMethodRuleKeysByAccount("/api/x/" + resource);
  }

  @Test
  void methodRuleKeysByTheTokensUser() {
    assertThat(getStatusesAs("/api/x/user-quote", "ann", "bob", "ann"))
        .containsExactly(200, 200, 429);
  }

  @Test
  void workerHoldsItsPermitAfterTheClientHasLeft() throws IOException {
    assertPermitIsHeldAfterDisconnect("/api/permit/hold");
  }

  void assertPermitIsHeldAfterDisconnect(String path) throws IOException {
    try (RawHttpRequest request = RawHttpRequest.sendHttp1(http.getPort(), "GET", path, "\r\n")) {
      app.awaitStdout(Pattern.compile("holding " + path));
      request.resetConnection();
    }
    try {
      assertThat(http.getStatuses("/api/permit/ok", 20)).containsOnly(503);
    } finally {
      http.get("/api/x/release");
    }
    await().until(() -> http.get("/api/permit/ok").status() == 200);
  }

  void assertChargedOnce(String path) {
    TestResponse first = http.get(path);
    assertThat(first.body()).isEqualTo("ok");
    assertThat(first.headers().allValues("RateLimit")).singleElement().asString().contains(";r=2;");
    assertThat(http.getStatuses(path, 3)).containsExactly(200, 200, 429);
  }

  void assertMethodRuleKeysByAccount(String path) {
    assertThat(http.get(path, "X-Account", path + "-a").body()).isEqualTo("ok");
    assertThat(http.get(path, "X-Account", path + "-b").body()).isEqualTo("ok");
    TestResponse refused = http.get(path, "X-Account", path + "-a");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.body()).contains("\"violated-policies\":[\"quote\"]");
  }

  List<Integer> getStatusesAs(String path, String... users) {
    return Stream.of(users)
        .map(user -> http.get(path, createAuthorization(user)).status())
        .toList();
  }

  /** Returns the header of a token in which {@code user} is also the claim {@code plan}. */
  private String[] createAuthorization(String user) {
    long nowSeconds = Instant.now().getEpochSecond();
    String claims =
        "{\"iss\":\"shop\",\"sub\":\"%1$s\",\"plan\":\"%1$s\",\"iat\":%2$d,\"exp\":%3$d}"
            .formatted(user, nowSeconds, nowSeconds + 3600);
    String content =
        encodeSegment("{\"alg\":\"RS256\"}".getBytes(UTF_8))
            + "."
            + encodeSegment(claims.getBytes(UTF_8));
    try {
      Signature signer = Signature.getInstance("SHA256withRSA");
      signer.initSign(issuerKeys.getPrivate());
      signer.update(content.getBytes(UTF_8));
      return new String[] {
        "Authorization", "Bearer " + content + "." + encodeSegment(signer.sign())
      };
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Cannot sign the token of " + user, e);
    }
  }

  private static String encodeSegment(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
