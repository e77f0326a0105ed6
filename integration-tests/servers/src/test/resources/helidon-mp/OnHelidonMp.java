package com.shop.helidonmp;

import com.shop.Pricing;
import com.shop.Shop;
import io.helidon.microprofile.server.Server;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.Application;
import jakarta.ws.rs.core.SecurityContext;
import java.security.Principal;
import java.util.Set;

/** A part of the shop on Helidon MP. The test compiles it, so that the build needs no CDI. */
public class OnHelidonMp extends Application {
  public static void main(String[] args) {
    System.setProperty("mp.initializer.allow", "true");
    Server server =
        Server.builder().host("127.0.0.1").port(0).addApplication(new OnHelidonMp()).build();
    Shop.printPort(server.start().port());
  }

  @Override
  public Set<Class<?>> getClasses() {
    return Set.of(ShopResource.class, UserFilter.class);
  }

  @Path("/shop/{path}")
  public static class ShopResource {
    @GET
    public String handleRequest(@QueryParam("action") String action, @QueryParam("arg") String arg) {
      return switch (String.valueOf(action)) {
        case "call" -> Pricing.makeCall(arg);
        case "throw" -> throw new IllegalStateException("Simulated application error");
        default -> "ok";
      };
    }
  }

  /** Makes the header {@code X-User} the principal. */
  public static class UserFilter implements ContainerRequestFilter {
    @Override
    public void filter(ContainerRequestContext request) {
      String user = request.getHeaderString("X-User");
      if (user != null) {
        request.setSecurityContext(new UserContext(user));
      }
    }
  }

  private record UserContext(String user) implements SecurityContext {
    @Override
    public Principal getUserPrincipal() {
      return () -> user;
    }

    @Override
    public boolean isUserInRole(String role) {
      return false;
    }

    @Override
    public boolean isSecure() {
      return false;
    }

    @Override
    public String getAuthenticationScheme() {
      return "header";
    }
  }
}
