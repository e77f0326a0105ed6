package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.SocketAddresses;
import dev.weir.rules.call.Call;
import dev.weir.rules.net.LenientUrl;
import dev.weir.rules.net.PathNormalizer;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.cookie.Cookie;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The engine's view of a Micronaut request. */
final class MicronautCall implements Call {
  private final HttpRequest<?> request;
  private final @Nullable NettyTransport transport;
  private final String path;
  private final @Nullable String unresolvedPath;

  MicronautCall(HttpRequest<?> request, @Nullable NettyTransport transport) {
    this.request = request;
    this.transport = transport;
    String rawPath = request.getPath();
    path = PathNormalizer.normalize(rawPath);
    unresolvedPath =
        path.equals(rawPath) ? null : PathNormalizer.normalizeKeepingDotSegments(rawPath);
  }

  @Override
  public String getHttpMethod() {
    return request.getMethodName().toUpperCase(Locale.ROOT);
  }

  @Override
  public String getPath() {
    return path;
  }

  /** Micronaut routes by this path. */
  @Override
  public @Nullable String getUnresolvedPath() {
    return unresolvedPath;
  }

  @Override
  public @Nullable String getHost() {
    String authority = getHeader("Host");
    return authority == null ? null : LenientUrl.parse(authority).host();
  }

  @Override
  public @Nullable String getPeerAddress() {
    return SocketAddresses.formatIpAddress(
        transport == null ? request.getRemoteAddress() : transport.getPeerAddress());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return request.getHeaders().get(name);
  }

  @Override
  public List<String> getHeaders(String name) {
    return request.getHeaders().getAll(name);
  }

  @Override
  public List<String> getParsedCookies(String name) {
    try {
      Cookie cookie = request.getCookies().get(name);
      return cookie == null ? List.of() : List.of(cookie.getValue());
    } catch (RuntimeException invalidCookieHeader) {
      return List.of();
    }
  }

  @Override
  public @Nullable String getQuery() {
    return request.getUri().getRawQuery();
  }

  /** Netty's query parser also separates parameters at a semicolon. */
  @Override
  public List<String> getParsedQueryValues(String name) {
    String query = getQuery();
    return query == null || query.indexOf(';') < 0
        ? List.of()
        : request.getParameters().getAll(name);
  }

  /** Applies only without Netty, where a request waits on a pool whose size is not exposed. */
  @Override
  public int getServerThreadCount() {
    return transport == null ? Runtime.getRuntime().availableProcessors() : 0;
  }
}
