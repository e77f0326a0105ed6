package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.shop.handler.OnJdkServer;
import dev.weir.harness.Jdk;
import dev.weir.harness.JvmBuilder;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The servers whose own handlers the contract runs on. docs/supported.md lists the same. */
class HandlerServersIT {
  /** A server whose handlers have no principal. */
  abstract static class AnonymousEventLoopContract extends EventLoopContract {
    @Override
    boolean hasPrincipal() {
      return false;
    }
  }

  static class ReactorNetty14 extends AnonymousEventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forReactorNetty("1.4.1");
    }

    @Test
    void parameterAfterASemicolonIsCharged() {
      assertThat(http.get("/shop/keys/query?action=id&x=1;id=9").status()).isEqualTo(429);
    }

    @Test
    void ruleMatchesThePathUpToTheLastQuestionMark() {
      assertThat(
              Stream.of("/shop/keys/tenants/77?/report?", "/shop/keys/tenants/77?/report?a=1")
                  .map(http::getRawStatus))
          .containsExactly(200, 429);
    }

    @Test
    void fragmentIsNotPartOfAParameter() {
      assertThat(http.getRawStatus("/shop/keys/query?action=id&id=9#x")).isEqualTo(429);
    }

    @ParameterizedTest
    @ValueSource(
        strings = {
          "host",
          ":80",
          "@host",
          "*",
          "http:",
          "http://host",
          "HTTP://host",
          "http://host#",
          "[::1]:80"
        })
    void authorityBeforeThePathCannotBypassARule(String authority) {
      assertThat(http.getRawStatus(authority + "/shop/keys/writes")).isEqualTo(200);
      assertThat(http.getRawStatus(authority + "/shop/keys/accounts/9")).isEqualTo(429);
    }
  }

  @Tag("slow")
  static class ReactorNetty10 extends AnonymousEventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forReactorNetty("1.0.39").jdk(Jdk.of(17));
    }
  }

  static class Jetty121 extends AnonymousEventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forJetty12(ShopJvms.JETTY_12_VERSION);
    }
  }

  @Tag("slow")
  static class Jetty120 extends AnonymousEventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forJetty12("12.0.25");
    }
  }

  @Tag("slow")
  static class Jetty9 extends ServerContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forJetty9("9.4.58.v20250814", /* javax= */ true);
    }

    @Override
    boolean suppliesBody() {
      return true;
    }

    @Test
    void formFieldIsAKeyAndStillReachesTheHandler() {
      try (BodyClient client =
          new BodyClient(http.getPort(), BodyClient.Framing.CONTENT_LENGTH, "127.0.0.1")) {
        assertThat(client.post("form?action=echo", BodyContract.FORM, "username=ann").body())
            .isEqualTo("username=ann");
        assertThat(client.post("form", BodyContract.FORM, "username=ann").statusCode())
            .isEqualTo(429);
      }
    }

    @Override
    boolean hasPrincipal() {
      return false;
    }
  }

  @Tag("slow")
  static class Jetty10 extends Jetty9 {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forJetty9("10.0.26", /* javax= */ true);
    }
  }

  @Tag("slow")
  static class Jetty11 extends Jetty9 {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forJetty9("11.0.26", /* javax= */ false);
    }
  }

  static class Undertow24 extends EventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forUndertow("2.4.4.Final");
    }
  }

  @Tag("slow")
  static class Undertow22 extends EventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return HandlerJvms.forUndertow("2.2.37.Final");
    }
  }

  static class JdkServer extends ServerContract {
    @Override
    JvmBuilder createServerJvm() {
      return JvmBuilder.of(OnJdkServer.class);
    }

    /** The server has no HTTP/2. */
    @Override
    Stream<RequestEnding> streamEndings() {
      return RequestEnding.PORTABLE.stream();
    }
  }

  @Tag("slow")
  static class JdkServer17 extends JdkServer {
    @Override
    JvmBuilder createServerJvm() {
      return super.createServerJvm().jdk(Jdk.of(17));
    }
  }
}
