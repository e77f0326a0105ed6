package dev.weir.agent.hook.library;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.library.apache4.Apache4AsyncModule;
import dev.weir.agent.hook.library.apache4.Apache4Module;
import dev.weir.agent.hook.library.apache5.Apache5Module;
import dev.weir.agent.hook.library.awsnetty.AwsNettyModule;
import dev.weir.agent.hook.library.cxf.CxfModule;
import dev.weir.agent.hook.library.grpc.GrpcClientModule;
import dev.weir.agent.hook.library.grpc.GrpcServerModule;
import dev.weir.agent.hook.library.helidon.HelidonModule;
import dev.weir.agent.hook.library.jdbc.JdbcModule;
import dev.weir.agent.hook.library.jdkhttp.JdkHttpModule;
import dev.weir.agent.hook.library.jdkserver.JdkServerModule;
import dev.weir.agent.hook.library.jersey.JerseyModule;
import dev.weir.agent.hook.library.jetty.JettyHandlerModule;
import dev.weir.agent.hook.library.jetty.JettyModule;
import dev.weir.agent.hook.library.jettyclient.JettyClientModule;
import dev.weir.agent.hook.library.micronaut.MicronautModule;
import dev.weir.agent.hook.library.okhttp.OkHttpModule;
import dev.weir.agent.hook.library.reactornetty.ReactorNettyModule;
import dev.weir.agent.hook.library.reactornettyserver.ReactorNettyServerModule;
import dev.weir.agent.hook.library.resteasy.ResteasyModule;
import dev.weir.agent.hook.library.servlet.ServletModule;
import dev.weir.agent.hook.library.springclient.SpringClientModule;
import dev.weir.agent.hook.library.tomcat.TomcatModule;
import dev.weir.agent.hook.library.undertow.UndertowHandlerModule;
import dev.weir.agent.hook.library.undertow.UndertowModule;
import dev.weir.agent.hook.library.urlconnection.UrlConnectionModule;
import dev.weir.agent.hook.library.vertx.VertxModule;
import dev.weir.agent.hook.library.vertxclient.VertxClientModule;
import dev.weir.agent.hook.library.webflux.WebFluxModule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The list of supported libraries. */
public final class HookModules {
  private HookModules() {}

  public static List<HookModule> createAll() {
    List<HookModule> modules = new ArrayList<>(createServers());
    Collections.addAll(
        modules,
        new ServletModule(),
        new JdkHttpModule(),
        new UrlConnectionModule(),
        new Apache4Module(),
        new Apache4AsyncModule(),
        new Apache5Module(),
        new OkHttpModule(),
        new ReactorNettyModule(),
        new AwsNettyModule(),
        new JettyClientModule(),
        new VertxClientModule(),
        new SpringClientModule(),
        new GrpcClientModule(),
        new JdbcModule());
    return modules;
  }

  /** Returns the modules that can decide an inbound request by themselves. */
  public static List<HookModule> createServers() {
    return List.of(
        new TomcatModule(),
        new JettyModule(),
        new UndertowModule(),
        new JettyHandlerModule(),
        new UndertowHandlerModule(),
        new ReactorNettyServerModule(),
        new JdkServerModule(),
        new WebFluxModule(),
        new VertxModule(),
        new MicronautModule(),
        new HelidonModule(),
        new GrpcServerModule(),
        new JerseyModule(),
        new ResteasyModule(),
        new CxfModule());
  }
}
