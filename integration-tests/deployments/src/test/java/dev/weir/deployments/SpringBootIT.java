package dev.weir.deployments;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.shop.boot.MvcShop;
import com.shop.boot.SecuredMvcShop;
import com.shop.boot.WebFluxShop;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.MavenResolver;
import dev.weir.harness.StubUpstreamServer;
import dev.weir.harness.TestHttpClient;
import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Checks inbound, outbound and method rules on Spring Boot fat jars. */
class SpringBootIT {
  private static final String ARTIFACT_PREFIX = "org.springframework.boot:spring-boot-";
  private static final String RULES =
      """
      trusted-proxies: 127.0.0.1
      rules:
        - {name: items, inbound: /items, limit: 2/h}
        - {name: account, inbound: /account, key: user, limit: 1/h}
        - name: browse
          method: [com.shop.boot.MvcShop#browseCatalog, com.shop.boot.WebFluxShop#browseCatalog]
          key: [user, ip]
          limit: 1/h
        - {name: payments, outbound: 127.0.0.1, breaker: {min-calls: 4, window: 10min, open-for: 1h}}
      """;

  @AutoClose
  private final StubUpstreamServer payments =
      StubUpstreamServer.start().stubResponses("/", StubUpstreamServer.respondWith(500));

  @Test
  void guardsBoot2Mvc() throws IOException {
    try (ForkedProcess app = startApplication("2.7.18", MvcShop.class, "web")) {
      assertGuarded(app);
    }
  }

  @Test
  void guardsBoot3MvcWithSecurity() throws IOException {
    try (ForkedProcess app = startApplication("3.5.16", SecuredMvcShop.class, "web", "security")) {
      assertKeysByAuthenticatedUser(app.getHttpClient());
      assertStarterFileGuardsFormLogin(app.getHttpClient());
      assertGuarded(app);
    }
  }

  @Test
  void guardsBoot4WebFluxWithSecurity() throws IOException {
    try (ForkedProcess app = startApplication("4.2.1", WebFluxShop.class, "webflux", "security")) {
      assertKeysByAuthenticatedUser(app.getHttpClient());
      assertStarterFileGuardsFormLogin(app.getHttpClient());
      assertGuarded(app);
    }
  }

  private void assertGuarded(ForkedProcess app) {
    TestHttpClient http = app.getHttpClient();
    assertThat(http.getStatuses("/items", 3, createBasicAuthHeader("ann:pw")))
        .containsExactly(200, 200, 429);

    assertThat(
            Stream.of("203.0.113.1", "203.0.113.2", "203.0.113.1")
                .map(address -> sendBrowseRequest(http, "ann:pw", address)))
        .containsExactly(200, 200, 429);

    assertThat(
            Stream.generate(() -> http.get("/pay", createBasicAuthHeader("ann:pw")).body())
                .limit(4))
        .containsOnly("failed");
    assertThat(http.get("/pay", createBasicAuthHeader("ann:pw")).body())
        .contains("unreachable", "Weir rule 'payments'");
    assertThat(payments.getRequests("/")).hasSize(4);
    assertThat(app.getStderr()).doesNotContain("[weir] ERROR", "cannot read");
  }

  private static void assertKeysByAuthenticatedUser(TestHttpClient http) {
    assertThat(
            Stream.of("ann:wrong", "ann:wrong", "ann:pw", "bob:pw", "ann:pw")
                .map(credentials ->
                    http.get("/account", createBasicAuthHeader(credentials)).status()))
        .containsExactly(401, 401, 200, 200, 429);
    assertThat(
            Stream.of("cy:pw", "di:pw", "cy:pw")
                .map(credentials -> sendBrowseRequest(http, credentials, "203.0.113.9")))
        .containsExactly(200, 200, 429);
  }

  /** Spring's default form login redirects after a success and after a failure. */
  private static void assertStarterFileGuardsFormLogin(TestHttpClient http) {
    assertThat(IntStream.range(0, 8).mapToObj(i -> logIn(http, "192.0.2.1", "ann", "pw")))
        .containsOnly("302 /");
    for (int i = 0; i < 5; i++) {
      assertThat(logIn(http, "192.0.2.1", "user" + i, "wrong")).isEqualTo("302 /login?error");
    }
    assertThat(logIn(http, "192.0.2.1", "bob", "pw")).isEqualTo("429");

    List<String> spellings = List.of("Ann", "ann", "ann+");
    for (int i = 0; i < 20; i++) {
      assertThat(logIn(http, "198.51.100." + i, spellings.get(i % 3), "wrong"))
          .isEqualTo("302 /login?error");
    }
    assertThat(logIn(http, "192.0.2.2", "ANN", "wrong")).isEqualTo("429");
    assertThat(logIn(http, "192.0.2.2", "bob", "pw")).isEqualTo("302 /");
  }

  /** Returns the status, and the path and query of any redirect. */
  private static String logIn(TestHttpClient http, String address, String name, String password) {
    TestResponse page = http.get("/login");
    String token = page.body().replaceFirst("(?s).*name=\"_csrf\"[^>]*value=\"([^\"]*)\".*", "$1");
    TestResponse response =
        http.send(
            "POST",
            "/login",
            "username=" + name + "&password=" + password + "&_csrf=" + token,
            "Content-Type",
            "application/x-www-form-urlencoded",
            "Cookie",
            page.header("Set-Cookie").split(";", 2)[0],
            "X-Forwarded-For",
            address);
    String location = response.header("Location");
    return response.status()
        + (location == null ? "" : " " + location.replaceFirst("^http://[^/]*", ""));
  }

  /** Returns the starter file's two login rules, enforced. */
  private static String readStarterLoginRules() throws IOException {
    String starter =
        Files.readString(
            Path.of("../../rules/src/main/resources/dev/weir/rules/yaml/starter.yaml"));
    return starter
        .substring(starter.indexOf("  - name: login\n"), starter.indexOf("  - name: dependencies"))
        .replace("mode: shadow", "mode: enforce");
  }

  /** The body makes WebFlux call the controller later. A POST would need a CSRF token. */
  private static int sendBrowseRequest(TestHttpClient http, String credentials, String address) {
    String[] authorization = createBasicAuthHeader(credentials);
    return http.send(
            "GET",
            "/browse",
            "shoes",
            authorization[0],
            authorization[1],
            "X-Forwarded-For",
            address,
            "Content-Type",
            "text/plain")
        .status();
  }

  private static String[] createBasicAuthHeader(String credentials) {
    return new String[] {
      "Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8))
    };
  }

  private ForkedProcess startApplication(String version, Class<?> mainClass, String... starters)
      throws IOException {
    Stream<String> artifactSuffixes =
        Stream.concat(Stream.of("loader"), Stream.of(starters).map(name -> "starter-" + name));
    List<Path> jars =
        MavenResolver.resolve(
            artifactSuffixes
                .map(suffix -> ARTIFACT_PREFIX + suffix + ":" + version)
                .toArray(String[]::new));
    String launcher =
        "org.springframework.boot.loader."
            + (version.startsWith("2.") ? "" : "launch.")
            + "JarLauncher";
    Path jar =
        ArchiveBuilder.createFatJar(mainClass, launcher, jars.get(0), jars.subList(1, jars.size()));
    return JvmBuilder.ofLaunchTarget("-jar", jar.toString())
        .options("-Dpayments=" + payments.getUrl("/"))
        .rules(RULES + readStarterLoginRules())
        .start();
  }
}
