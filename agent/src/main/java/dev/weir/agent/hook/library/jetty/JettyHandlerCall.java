package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.SocketAddresses;
import dev.weir.agent.hook.handler.HandlerCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.eclipse.jetty.http.HttpCookie;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/** The engine's view of a request to the handlers of Jetty 12. */
final class JettyHandlerCall extends HandlerCall {
  private final Request request;

  JettyHandlerCall(Request request) {
    super(Objects.toString(request.getHttpURI().getPath(), "/"));
    this.request = request;
  }

  @Override
  public String getHttpMethod() {
    return request.getMethod().toUpperCase(Locale.ROOT);
  }

  @Override
  public @Nullable String getHost() {
    return Request.getServerName(request);
  }

  /** Reads the socket's peer, because {@code ForwardedRequestCustomizer} trusts any client. */
  @Override
  public @Nullable String getPeerAddress() {
    return SocketAddresses.formatIpAddress(
        request.getConnectionMetaData().getConnection().getEndPoint().getRemoteSocketAddress());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return request.getHeaders().get(name);
  }

  @Override
  public List<String> getHeaders(String name) {
    return request.getHeaders().getValuesList(name);
  }

  @Override
  public List<String> getParsedCookies(String name) {
    List<String> values = new ArrayList<>(1);
    try {
      for (HttpCookie cookie : Request.getCookies(request)) {
        if (cookie.getName().equals(name) && cookie.getValue() != null) {
          values.add(cookie.getValue());
        }
      }
    } catch (RuntimeException invalidCookieHeader) {
      // The application cannot read these cookies either.
    }
    return values;
  }

  @Override
  public @Nullable String getQuery() {
    return request.getHttpURI().getQuery();
  }
}
