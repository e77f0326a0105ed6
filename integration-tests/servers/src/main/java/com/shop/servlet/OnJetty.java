package com.shop.servlet;

import static com.shop.JettyServer.instantiate;
import static com.shop.JettyServer.invokeMethod;

import com.shop.JettyServer;
import com.shop.Shop;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletRegistration;
import java.util.EnumSet;
import java.util.NoSuchElementException;

/** Runs the shop on Jetty. The argument is the package of its servlet support. */
public final class OnJetty {
  private OnJetty() {}

  public static void main(String[] args) throws Exception {
    JettyServer.startServer(createContext(args[0], Shop.CONTEXT_PATH));
  }

  public static Object createContext(String servletPackage, String contextPath) throws Exception {
    Object context = instantiate(servletPackage + ".ServletContextHandler");
    invokeMethod(context, "setContextPath", contextPath);
    Object servlet = invokeMethod(context, "addServlet", ShopServlet.class.getName(), "/*");
    ((ServletRegistration.Dynamic) invokeMethod(servlet, "getRegistration"))
        .setMultipartConfig(ShopServlet.MULTIPART_CONFIG);
    invokeMethod(
        context, "addFilter", ShopFilter.class.getName(), "/*", EnumSet.of(DispatcherType.REQUEST));
    Object errorHandler = instantiate(servletPackage + ".ErrorPageErrorHandler");
    for (int status : ShopServlet.ERROR_STATUSES) {
      invokeMethod(errorHandler, "addErrorPage", status, ShopServlet.ERROR_PAGE);
    }
    invokeMethod(
        errorHandler,
        "addErrorPage",
        NoSuchElementException.class.getName(),
        ShopServlet.NOT_FOUND_PAGE);
    invokeMethod(context, "setErrorHandler", errorHandler);
    return context;
  }
}
