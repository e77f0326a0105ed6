package com.shop.jwt;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.ValveBase;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationToken;

/**
 * For a benchmark: gives each {@code X-Api-Key} a cached Spring Security principal. Verifying a
 * signature for each request would hide the cost of reading a claim.
 */
public final class PreauthenticatedTomcat {
  private PreauthenticatedTomcat() {}

  public static void main(String[] args) throws LifecycleException {
    Map<String, Principal> principalsByKey = new ConcurrentHashMap<>();
    Tomcat tomcat = new Tomcat();
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
    tomcat
        .getEngine()
        .getPipeline()
        .addValve(
            new ValveBase() {
              @Override
              public void invoke(Request request, Response response)
                  throws IOException, ServletException {
                request.setUserPrincipal(
                    principalsByKey.computeIfAbsent(
                        request.getHeader("X-Api-Key"), PreauthenticatedTomcat::createPrincipal));
                getNext().invoke(request, response);
              }
            });
    Tomcat.addServlet(
            tomcat.addContext("", null),
            "ok",
            new HttpServlet() {
              @Override
              protected void doGet(HttpServletRequest request, HttpServletResponse response)
                  throws IOException {
                response.getWriter().write("ok");
              }
            })
        .addMapping("/*");
    tomcat.start();
    System.out.println("port " + tomcat.getConnector().getLocalPort());
    tomcat.getServer().await();
  }

  private static Principal createPrincipal(String key) {
    Jwt jwt =
        Jwt.withTokenValue(key).header("alg", "RS256").subject(key).claim("tenant", key).build();
    return new JwtAuthenticationToken(jwt, List.of());
  }
}
