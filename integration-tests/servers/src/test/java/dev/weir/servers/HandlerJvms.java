package dev.weir.servers;

import com.shop.handler.OnJetty9Handlers;
import com.shop.handler.OnJettyHandlers;
import com.shop.handler.OnReactorNetty;
import com.shop.handler.OnUndertowHandlers;
import dev.weir.harness.FixtureClasses;
import dev.weir.harness.JvmBuilder;
import java.util.Map;

/** Creates the JVM that runs the shop on each server's own handlers. */
final class HandlerJvms {
  private HandlerJvms() {}

  static JvmBuilder forReactorNetty(String version) {
    return JvmBuilder.of(OnReactorNetty.class)
        .libraries("io.projectreactor.netty:reactor-netty-http:" + version);
  }

  static JvmBuilder forJetty12(String version) {
    return JvmBuilder.of(OnJettyHandlers.class)
        .libraries(ShopJvms.JETTY_12_HTTP2_ARTIFACT + version);
  }

  static JvmBuilder forJetty9(String version, boolean javax) {
    return JvmBuilder.of(OnJetty9Handlers.class)
        .renameTypes(javax ? FixtureClasses.JAKARTA_TO_JAVAX : Map.of())
        .libraries("org.eclipse.jetty.http2:http2-server:" + version);
  }

  static JvmBuilder forUndertow(String version) {
    return JvmBuilder.of(OnUndertowHandlers.class)
        .libraries("io.undertow:undertow-core:" + version);
  }
}
