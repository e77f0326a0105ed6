package com.shop.servlet;

import com.shop.Shop;
import com.shop.UndertowServer;
import io.undertow.Handlers;
import io.undertow.server.HttpHandler;
import io.undertow.servlet.Servlets;
import io.undertow.servlet.api.DeploymentInfo;
import io.undertow.servlet.api.DeploymentManager;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletException;
import java.util.NoSuchElementException;

/** Runs the shop on an Undertow that trusts forwarded headers. */
public final class OnUndertow {
  private OnUndertow() {}

  public static void main(String[] args) throws ServletException {
    UndertowServer.startServer(
        Handlers.path().addPrefixPath(Shop.CONTEXT_PATH, deployServlets(Shop.CONTEXT_PATH)));
  }

  public static HttpHandler deployServlets(String contextPath) throws ServletException {
    DeploymentInfo deployment =
        Servlets.deployment()
            .setClassLoader(OnUndertow.class.getClassLoader())
            .setDeploymentName(contextPath)
            .setContextPath(contextPath)
            .addServlet(
                Servlets.servlet("shop", ShopServlet.class)
                    .setAsyncSupported(true)
                    .setMultipartConfig(ShopServlet.MULTIPART_CONFIG)
                    .addMapping("/*"))
            .addFilter(Servlets.filter("shop", ShopFilter.class).setAsyncSupported(true))
            .addFilterUrlMapping("shop", "/*", DispatcherType.REQUEST);
    ShopServlet.ERROR_STATUSES.forEach(
        status -> deployment.addErrorPage(Servlets.errorPage(ShopServlet.ERROR_PAGE, status)));
    deployment.addErrorPage(
        Servlets.errorPage(ShopServlet.NOT_FOUND_PAGE, NoSuchElementException.class));
    DeploymentManager manager = Servlets.defaultContainer().addDeployment(deployment);
    manager.deploy();
    return manager.start();
  }
}
