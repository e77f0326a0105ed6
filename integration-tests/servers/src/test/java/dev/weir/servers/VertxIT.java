package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.shop.vertx.OnVertx;
import com.shop.vertx.OnWorkerVerticle;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.Jdk;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The versions of Vert.x that the contract runs on. docs/supported.md lists the same. */
class VertxIT {
  @Tag("slow")
  static class Vertx45 extends VertxContract {
    @Override
    JvmBuilder createServerJvm() {
      return createVertxJvm("4.5.36").jdk(Jdk.getOldestSupported());
    }
  }

  @Tag("slow")
  static class Vertx50 extends VertxContract {
    @Override
    JvmBuilder createServerJvm() {
      return createVertxJvm("5.0.7");
    }
  }

  static class Vertx52 extends VertxContract {
    @Override
    JvmBuilder createServerJvm() {
      return createVertxJvm("5.2.3");
    }
  }

  @Tag("slow")
  static class Vertx52WorkerVerticle extends VertxContract {
    @Override
    JvmBuilder createServerJvm() {
      return JvmBuilder.of(OnWorkerVerticle.class).libraries("io.vertx:vertx-web:5.2.3");
    }
  }

  @Test
  @Tag("slow")
  void attachGuardsAConnectionThatIsAlreadyOpen() {
    try (ForkedProcess app = createVertxJvm("5.2.3").withoutAgent().start()) {
      TestHttpClient http = app.getHttpClient();
      assertThat(http.getStatuses("/shop/x", 2)).containsOnly(200);

      ForkedProcess attach =
          JvmBuilder.ofWeirCommand("attach", Long.toString(app.getPid()), "rules.yaml")
              .rules("rules: [{name: all, inbound: /**, limit: 1/h}]")
              .runToCompletion();

      assertThat(attach.awaitExit()).as("%s", attach).isZero();
      assertThat(http.getStatuses("/shop/x", 2)).containsExactly(200, 429);
    }
  }

  private static JvmBuilder createVertxJvm(String version) {
    return JvmBuilder.of(OnVertx.class).libraries("io.vertx:vertx-web:" + version);
  }
}
