package com.shop.reactive;

import com.shop.JettyServer;
import com.shop.Shop;
import com.shop.UndertowServer;
import com.shop.servlet.OnTomcat;
import io.undertow.server.HttpHandler;
import org.apache.catalina.Context;
import org.apache.catalina.Wrapper;
import org.apache.catalina.startup.Tomcat;
import org.springframework.http.server.reactive.TomcatHttpHandlerAdapter;

/** Runs the shop on the server that the argument names. */
public final class OnOtherServer {
  private OnOtherServer() {}

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "Undertow" ->
          UndertowServer.startServer((HttpHandler) createAdapter("UndertowHttpHandlerAdapter"));
      case "Jetty" -> JettyServer.startServer(createAdapter("JettyCoreHttpHandlerAdapter"));
      default -> TomcatLauncher.startServer();
    }
  }

  private static Object createAdapter(String name) throws Exception {
    return JettyServer.instantiate(
        "org.springframework.http.server.reactive." + name, ReactiveShop.createHandler());
  }

  /** A separate class, so that the other servers run without Tomcat on the class path. */
  private static final class TomcatLauncher {
    static void startServer() throws Exception {
      Tomcat tomcat = OnTomcat.createTomcat();
      Context context = tomcat.addContext(Shop.CONTEXT_PATH, null);
      Wrapper servlet =
          Tomcat.addServlet(
              context, "shop", new TomcatHttpHandlerAdapter(ReactiveShop.createHandler()));
      servlet.setAsyncSupported(true);
      context.addServletMappingDecoded("/", "shop");
      OnTomcat.startServer(tomcat);
    }
  }
}
