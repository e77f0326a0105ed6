package com.shop.handler;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.shop.UndertowServer;
import io.undertow.security.api.AuthenticationMechanism;
import io.undertow.security.api.AuthenticationMode;
import io.undertow.security.api.SecurityContext;
import io.undertow.security.handlers.AuthenticationCallHandler;
import io.undertow.security.handlers.AuthenticationMechanismsHandler;
import io.undertow.security.handlers.SecurityInitialHandler;
import io.undertow.security.idm.Account;
import io.undertow.server.Connectors;
import io.undertow.server.HttpHandler;
import io.undertow.server.HttpServerExchange;
import io.undertow.server.handlers.BlockingHandler;
import io.undertow.server.handlers.Cookie;
import io.undertow.util.HttpString;
import io.undertow.util.SameThreadExecutor;
import java.io.IOException;
import java.io.OutputStream;
import java.security.Principal;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** Runs the shop on Undertow's own handlers, with its security handlers before it. */
public final class OnUndertowHandlers {
  private OnUndertowHandlers() {}

  public static void main(String[] args) {
    UndertowServer.startServer(createHandler());
  }

  @SuppressWarnings("NullAway") // The mechanism needs no identity manager.
  public static HttpHandler createHandler() {
    HttpHandler shop =
        new BlockingHandler(exchange -> HandlerShop.handleRequest(new UndertowExchange(exchange)));
    HttpHandler secured =
        new SecurityInitialHandler(
            AuthenticationMode.PRO_ACTIVE,
            null,
            new AuthenticationMechanismsHandler(
                new AuthenticationCallHandler(shop), List.of(new HeaderMechanism())));
    return exchange -> {
      HandlerShop.countRequest(exchange.getQueryString());
      secured.handleRequest(exchange);
    };
  }

  private record User(String name) implements Account {
    @Override
    public Principal getPrincipal() {
      return () -> name;
    }

    @Override
    public Set<String> getRoles() {
      return Set.of();
    }
  }

  private static final class HeaderMechanism implements AuthenticationMechanism {
    @Override
    public AuthenticationMechanismOutcome authenticate(
        HttpServerExchange exchange, SecurityContext security) {
      String user = exchange.getRequestHeaders().getFirst("X-User");
      if (user == null) {
        return AuthenticationMechanismOutcome.NOT_ATTEMPTED;
      }
      security.authenticationComplete(new User(user), "header", /* cachingRequired= */ false);
      return AuthenticationMechanismOutcome.AUTHENTICATED;
    }

    @Override
    public ChallengeResult sendChallenge(HttpServerExchange exchange, SecurityContext security) {
      return ChallengeResult.NOT_SENT;
    }
  }

  private record UndertowExchange(HttpServerExchange exchange) implements ShopExchange {
    @Override
    public String getQuery() {
      return exchange.getQueryString();
    }

    @Override
    public String readId() {
      Deque<String> ids = exchange.getQueryParameters().get("id");
      Cookie cookie = exchange.getRequestCookie("id");
      return ids != null ? ids.getFirst() : cookie == null ? "" : cookie.getValue();
    }

    @Override
    public byte[] readBody() throws IOException {
      return exchange.getInputStream().readAllBytes();
    }

    @Override
    public void addHeader(String name, String value) {
      exchange.getResponseHeaders().add(new HttpString(name), value);
    }

    @Override
    public void sendResponse(int status, String body) throws IOException {
      if (status == 101) {
        exchange.upgradeChannel("shop", (connection, upgraded) -> {});
      } else {
        exchange.setStatusCode(status);
        try (OutputStream output = exchange.getOutputStream()) {
          output.write(body.getBytes(UTF_8));
        }
      }
      endResponse();
    }

    @Override
    public void sendPart(byte[] bytes) throws IOException {
      exchange.getOutputStream().write(bytes);
      exchange.getOutputStream().flush();
    }

    @Override
    public void endResponse() {
      exchange.endExchange();
    }

    @Override
    public void continueAsync(Runnable task) {
      exchange.dispatch(SameThreadExecutor.INSTANCE, () -> new Thread(task).start());
    }

    @Override
    public void failRequest(Throwable failure) {
      Connectors.executeRootHandler(
          unused -> {
            throw new IOException(failure);
          },
          exchange);
    }

    @Override
    public void resumeWith(HandlerShop.Action action) {
      exchange.dispatch(unused -> action.run());
    }
  }
}
