package com.shop.quarkus;

import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.PreMatching;
import jakarta.ws.rs.core.SecurityContext;
import jakarta.ws.rs.ext.Provider;
import java.security.Principal;

/** Makes the header {@code X-User} the principal, outside Quarkus's own security. */
@Provider
@PreMatching
public class HeaderAuthentication implements ContainerRequestFilter {
  @Override
  public void filter(ContainerRequestContext request) {
    String name = request.getHeaderString("X-User");
    if (name != null) {
      request.setSecurityContext(new HeaderUser(name));
    }
  }

  private record HeaderUser(String name) implements SecurityContext {
    @Override
    public Principal getUserPrincipal() {
      return () -> name;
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
