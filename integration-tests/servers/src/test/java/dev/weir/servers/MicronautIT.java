package dev.weir.servers;

import com.shop.micronaut.OnMicronaut;
import dev.weir.harness.JvmBuilder;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Runs the contract on Micronaut's Netty server, with Micronaut Security. */
class MicronautIT {
  static class Micronaut4 extends MicronautContract {
    @Override
    JvmBuilder createServerJvm() {
      return createJvm(OnMicronaut.class, "4.10.15", "4.15.1");
    }
  }

  @Tag("slow")
  static class EarlyMicronaut4 extends MicronautContract {
    @Override
    JvmBuilder createServerJvm() {
      return createJvm(OnMicronaut.class, "4.5.4", "4.9.1");
    }
  }

  @Tag("slow")
  static class Micronaut5 extends MicronautContract {
    @Override
    JvmBuilder createServerJvm() {
      return createJvm(OnMicronaut.class, "5.2.24", "5.0.0");
    }
  }

  /** Names each core module that Micronaut Security would otherwise supply in another version. */
  static JvmBuilder createJvm(Class<?> mainClass, String version, String securityVersion) {
    Stream<String> coreModules =
        Stream.of(
                "http-server-netty",
                "websocket",
                "jackson-databind",
                "inject-java",
                "inject",
                "context",
                "aop")
            .map(module -> "io.micronaut:micronaut-" + module + ":" + version);
    String security = "io.micronaut.security:micronaut-security:" + securityVersion;
    return JvmBuilder.of(mainClass)
        .libraries(
            Stream.concat(coreModules, Stream.of(security, "org.jspecify:jspecify:1.0.1"))
                .toArray(String[]::new))
        .compileSources(Path.of("src/main/java/com/shop/micronaut"));
  }
}
