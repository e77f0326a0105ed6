package io.micronaut.servlet;

import com.shop.servlet.OnTomcat;
import io.micronaut.context.ApplicationContext;
import io.micronaut.core.propagation.PropagatedContext;
import io.micronaut.http.HttpMethod;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.MutableHttpRequest;
import io.micronaut.http.context.ServerHttpRequestContext;
import io.micronaut.http.server.RequestLifecycle;
import io.micronaut.http.server.RouteExecutor;
import io.micronaut.http.simple.SimpleHttpRequest;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.function.Supplier;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/**
 * Runs a GET request through Micronaut's own lifecycle on Tomcat. As in Micronaut Servlet, the
 * request has the servlet request's attributes.
 */
public final class BridgeServlet extends HttpServlet {
  private final RouteExecutor routeExecutor = ApplicationContext.run().getBean(RouteExecutor.class);

  public static void main(String[] args) throws LifecycleException {
    Tomcat tomcat = OnTomcat.createTomcat();
    Tomcat.addServlet(tomcat.addContext("", null), "micronaut", new BridgeServlet())
        .addMapping("/*");
    OnTomcat.startServer(tomcat);
  }

  @Override
  protected void doGet(HttpServletRequest servletRequest, HttpServletResponse servletResponse)
      throws IOException {
    MutableHttpRequest<?> request =
        new SimpleHttpRequest<>(
            HttpMethod.GET,
            servletRequest.getRequestURI() + "?" + servletRequest.getQueryString(),
            null);
    for (String name : Collections.list(servletRequest.getHeaderNames())) {
      request.header(name, servletRequest.getHeader(name));
    }
    for (String name : Collections.list(servletRequest.getAttributeNames())) {
      request.setAttribute(name, servletRequest.getAttribute(name));
    }
    HttpResponse<?> response = new Lifecycle(routeExecutor).awaitResponse(request);
    servletResponse.setStatus(response.code());
    response.getHeaders().forEachValue(servletResponse::addHeader);
  }

  private static final class Lifecycle extends RequestLifecycle {
    Lifecycle(RouteExecutor routeExecutor) {
      super(routeExecutor);
    }

    HttpResponse<?> awaitResponse(HttpRequest<?> request) {
      Supplier<HttpResponse<?>> handler = () -> normalFlow(request).toCompletableFuture().join();
      return PropagatedContext.empty()
          .plus(new ServerHttpRequestContext(request))
          .propagate(handler);
    }
  }
}
