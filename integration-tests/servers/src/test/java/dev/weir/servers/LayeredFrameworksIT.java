package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.shop.Shop;
import dev.weir.harness.FixtureClasses;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import io.micronaut.servlet.BridgeServlet;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A request that passes a server's hook and then a framework's is decided once. */
@Tag("slow")
class LayeredFrameworksIT {
  private static final String RULES =
      """
      rules:
        - {name: plain, inbound: /shop/plain, limit: 3/h}
        - {name: by-user, inbound: /shop/by-user, key: user, limit: 1/h}
        - name: breaker
          inbound: /shop/breaker
          breaker: {min-calls: 4, window: 10min, open-for: 1h}
        - {name: quote, method: com.shop.Pricing#quoteByUser, key: user, limit: 1/h}
      """;

  @Test
  void micronautOnAServletContainer() {
    assertLayersDecideOnce(
        MicronautIT.createJvm(BridgeServlet.class, "4.10.15", "4.15.1")
            .libraries(ShopJvms.TOMCAT_ARTIFACT),
        "Tomcat",
        "Micronaut");
  }

  @Test
  void jerseyInHelidonMp() {
    assertLayersDecideOnce(
        JvmBuilder.ofLaunchTarget("com.shop.helidonmp.OnHelidonMp")
            .classPath(List.of(FixtureClasses.getCodeSource(Shop.class)))
            .libraries("io.helidon.microprofile.server:helidon-microprofile-server:4.1.2")
            .compileSources(Path.of("src/test/resources/helidon-mp")),
        "Helidon",
        "Jersey");
  }

  private static void assertLayersDecideOnce(JvmBuilder jvm, String server, String framework) {
    try (ForkedProcess app = jvm.rules(RULES).start()) {
      TestHttpClient http = app.getHttpClient();
      assertThat(http.get("/shop/plain").headers().allValues("RateLimit"))
          .singleElement(STRING)
          .matches("\"plain\";r=2;[^,]+");
      assertThat(http.getStatuses("/shop/plain", 3)).containsExactly(200, 200, 429);

      for (String path : List.of("/shop/by-user", "/shop/x?action=call&arg=by-user")) {
        assertThat(
                Stream.of("ann", "bob", "ann").map(user -> http.get(path, "X-User", user).status()))
            .as(path)
            .containsExactly(200, 200, 429);
      }
      assertThat(http.getStatuses("/shop/by-user", 2)).containsExactly(200, 429);

      assertThat(http.getStatuses("/shop/breaker?action=throw", 4)).containsOnly(500);
      OutcomeContract.waitUntilAsserted(
          () -> assertThat(http.get("/shop/breaker").status()).isEqualTo(503));

      app.awaitStderr("Hooked " + server);
      app.awaitStderr("Hooked " + framework);
      assertThat(app.getStderr()).doesNotContain("[weir] ERROR", "is not supported");
    }
  }
}
