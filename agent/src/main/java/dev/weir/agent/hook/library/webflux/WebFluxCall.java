package dev.weir.agent.hook.library.webflux;

import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.SocketAddresses;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import dev.weir.rules.net.PathNormalizer;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;

/** The engine's view of a WebFlux request. Uses only API that Spring 5.3, 6 and 7 all have. */
final class WebFluxCall implements Call {
  private static final GetterChain FORWARDED_PREFIX = new GetterChain("forwardedPrefix");

  /**
   * Reads the socket's peer on Reactor Netty, Undertow and Jetty, whose forwarded-header support
   * trusts any client.
   */
  private static final GetterChain SOCKET_PEER =
      new GetterChain(
          "connectionRemoteAddress",
          "getConnection.getPeerAddress",
          "getConnectionMetaData.getConnection.getEndPoint.getRemoteSocketAddress");

  private static final MethodHandle GET_HEADER_VALUES = findHeaderGetter();

  private final ServerHttpRequest request;
  private final String path;
  private final @Nullable String unresolvedPath;
  private RequestBody body = RequestBody.Unknown.UNREAD;

  WebFluxCall(ServerHttpRequest request) {
    this.request = request;
    String rawPath = stripForwardedPrefix(request.getURI().getRawPath());
    path = PathNormalizer.normalize(rawPath);
    unresolvedPath =
        path.equals(rawPath) ? null : PathNormalizer.normalizeKeepingDotSegments(rawPath);
  }

  /**
   * Spring routes by this path, but a handler or the service behind a gateway may resolve its dot
   * segments.
   */
  @Override
  public @Nullable String getUnresolvedPath() {
    return unresolvedPath;
  }

  /** Returns the server's native request, or null if {@code request} does not expose one. */
  static @Nullable Object findNativeRequest(ServerHttpRequest request) {
    try {
      return ServerHttpRequestDecorator.getNativeRequest(request);
    } catch (IllegalArgumentException | IllegalStateException noNativeRequest) {
      return null;
    }
  }

  @Override
  public @Nullable String getHttpMethod() {
    HttpMethod method = request.getMethod();
    return method == null ? null : method.name().toUpperCase(Locale.ROOT);
  }

  @Override
  public String getPath() {
    return path;
  }

  @Override
  public @Nullable String getHost() {
    return request.getURI().getHost();
  }

  @Override
  public @Nullable String getPeerAddress() {
    boolean hasForwardedHeader =
        getHeader("X-Forwarded-For") != null || getHeader("Forwarded") != null;
    Object socketPeer =
        hasForwardedHeader ? SOCKET_PEER.getValue(findNativeRequest(request)) : null;
    return SocketAddresses.formatIpAddress(
        socketPeer != null ? socketPeer : request.getRemoteAddress());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return request.getHeaders().getFirst(name);
  }

  @Override
  @SuppressWarnings("unchecked") // HttpHeaders.get returns a List<String>
  public List<String> getHeaders(String name) {
    try {
      List<String> values = (List<String>) GET_HEADER_VALUES.invoke(request.getHeaders(), name);
      return values == null ? List.of() : values;
    } catch (Throwable e) {
      throw new IllegalStateException("HttpHeaders.get failed for the header " + name, e);
    }
  }

  @Override
  public List<String> getParsedCookies(String name) {
    List<String> values = new ArrayList<>(1);
    for (HttpCookie cookie : parseCookies(name)) {
      values.add(cookie.getValue());
    }
    return values;
  }

  private List<HttpCookie> parseCookies(String name) {
    try {
      return request.getCookies().getOrDefault(name, List.of());
    } catch (RuntimeException invalidCookieHeader) {
      return List.of();
    }
  }

  /** Called before the request is decided, if a rule needs its body. */
  void setBody(RequestBody body) {
    this.body = body;
  }

  @Override
  public RequestBody getBody() {
    return body;
  }

  @Override
  public @Nullable String getQuery() {
    return request.getURI().getRawQuery();
  }

  /**
   * The parameter of {@code HttpHeaders.get} is an Object while that class is a Map, until Spring
   * 7.
   */
  private static MethodHandle findHeaderGetter() {
    Class<?> parameterType =
        Map.class.isAssignableFrom(HttpHeaders.class) ? Object.class : String.class;
    try {
      return MethodHandles.publicLookup()
          .findVirtual(HttpHeaders.class, "get", MethodType.methodType(List.class, parameterType));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("HttpHeaders has no method get(" + parameterType.getName() + ")", e);
    }
  }

  /**
   * Reactor Netty prepends the client's {@code X-Forwarded-Prefix} to the path, but routes without
   * it.
   */
  private String stripForwardedPrefix(String rawPath) {
    return getHeader("X-Forwarded-Prefix") != null
            && FORWARDED_PREFIX.getValue(findNativeRequest(request)) instanceof String prefix
            && rawPath.startsWith(prefix)
        ? rawPath.substring(prefix.length())
        : rawPath;
  }
}
