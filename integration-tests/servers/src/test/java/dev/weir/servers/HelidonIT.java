package dev.weir.servers;

import com.shop.helidon.OnHelidon;
import dev.weir.harness.JvmBuilder;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Runs the contract on Helidon SE. */
class HelidonIT {
  private static final String VERSION = "4.5.0";

  static class Helidon4 extends HelidonContract {
    @Override
    JvmBuilder createServerJvm() {
      return createJvm(VERSION).arguments("security");
    }
  }

  @Tag("slow")
  static class EarlyHelidon4 extends HelidonContract {
    @Override
    JvmBuilder createServerJvm() {
      // The fixture is not binary compatible with this version.
      return createJvm("4.0.5")
          .libraries("org.jspecify:jspecify:1.0.1")
          .compileSources(Path.of("src/main/java/com/shop/helidon"))
          .arguments("security");
    }
  }

  @Tag("slow")
  static class Helidon4WithoutSecurity extends EventLoopContract {
    @Override
    JvmBuilder createServerJvm() {
      return createJvm(VERSION);
    }
  }

  private static JvmBuilder createJvm(String version) {
    return JvmBuilder.of(OnHelidon.class)
        .libraries(
            Stream.of("http2", "security", "sse")
                .map(module -> "io.helidon.webserver:helidon-webserver-" + module + ":" + version)
                .toArray(String[]::new));
  }
}
