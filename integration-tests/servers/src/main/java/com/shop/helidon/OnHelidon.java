package com.shop.helidon;

import com.shop.Shop;
import io.helidon.common.security.SecurityContext;
import io.helidon.http.HeaderNames;
import io.helidon.http.HeaderValues;
import io.helidon.webserver.CloseConnectionException;
import io.helidon.webserver.WebServer;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.FilterChain;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import java.security.Principal;
import java.util.List;
import java.util.Optional;

/**
 * Runs the shop on Helidon. With the argument {@code security}, Helidon Security authenticates the
 * user in a route's handler. Otherwise a filter does.
 */
public final class OnHelidon {
  private OnHelidon() {}

  public static void main(String[] args) {
    WebServerConfig.Builder server = WebServer.builder().host("127.0.0.1").port(0);
    HttpRouting.Builder routing = HttpRouting.builder().addFilter(OnHelidon::filterRequest);
    if (List.of(args).contains("security")) {
      // A handler that precedes the authentication must not cause a decision without the user.
      routing.any((request, response) -> response.next());
      HeaderSecurity.install(server, routing);
    } else {
      routing.addFilter(OnHelidon::authenticateUser);
    }
    server.routing(routing.any(Shop.CONTEXT_PATH + "/*", HelidonShop::handleRequest));
    Shop.printPort(server.build().start().port());
  }

  private static void filterRequest(
      FilterChain chain, ServerRequest request, ServerResponse response) {
    Shop.getRequestCounter(Shop.getQueryParameter(request.query().rawValue(), "tag"))
        .incrementAndGet();
    chain.proceed();
    // Helidon itself would wait for the client to close the connection.
    if (request.headers().contains(HeaderValues.CONNECTION_CLOSE)) {
      throw new CloseConnectionException("The request has Connection: close");
    }
  }

  private static void authenticateUser(
      FilterChain chain, ServerRequest request, ServerResponse response) {
    request
        .headers()
        .first(HeaderNames.create("X-User"))
        .ifPresent(user -> request.context().register(new UserContext(Optional.of(() -> user))));
    chain.proceed();
  }

  private record UserContext(Optional<Principal> userPrincipal)
      implements SecurityContext<Principal> {
    @Override
    public boolean isAuthenticated() {
      return true;
    }

    @Override
    public boolean isAuthorized() {
      return true;
    }

    @Override
    public Optional<Principal> servicePrincipal() {
      return Optional.empty();
    }
  }
}
