package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.SocketAddresses;
import dev.weir.rules.call.Call;
import dev.weir.rules.net.LenientUrl;
import dev.weir.rules.net.PathNormalizer;
import io.helidon.common.uri.UriPath;
import io.helidon.http.HeaderName;
import io.helidon.http.HeaderNames;
import io.helidon.http.Headers;
import io.helidon.webserver.http.ServerRequest;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The engine's view of a Helidon request. */
final class HelidonCall implements Call {
  private final ServerRequest request;
  private final String path;
  private final @Nullable String unresolvedPath;

  HelidonCall(ServerRequest request) {
    this.request = request;
    String routedPath = getRoutedPath(request.prologue().uriPath());
    path = PathNormalizer.normalizeDecoded(routedPath);
    unresolvedPath =
        path.equals(routedPath)
            ? null
            : PathNormalizer.normalizeDecodedKeepingDotSegments(routedPath);
  }

  /** Returns the first value of a header, or null. A value is not split at its commas. */
  static @Nullable String findHeader(Headers headers, String name) {
    HeaderName headerName = HeaderNames.create(name);
    return headers.contains(headerName) ? headers.get(headerName).get() : null;
  }

  static List<String> findHeaders(Headers headers, String name) {
    return headers.all(HeaderNames.create(name), List::of);
  }

  /** Helidon routes by this decoded path, in which {@code %2F} has become a separator. */
  private static String getRoutedPath(UriPath uriPath) {
    try {
      return Objects.requireNonNullElse(uriPath.path(), "/");
    } catch (IllegalArgumentException invalidPath) {
      return uriPath.rawPathNoParams();
    }
  }

  @Override
  public String getHttpMethod() {
    return request.prologue().method().text().toUpperCase(Locale.ROOT);
  }

  @Override
  public String getPath() {
    return path;
  }

  /** Helidon does not resolve dot segments that were percent-encoded. */
  @Override
  public @Nullable String getUnresolvedPath() {
    return unresolvedPath;
  }

  @Override
  public @Nullable String getHost() {
    String authority;
    try {
      authority = request.authority();
    } catch (NoSuchElementException noHostHeader) {
      return null;
    }
    return authority == null ? null : LenientUrl.parse(authority).host();
  }

  @Override
  public @Nullable String getPeerAddress() {
    return SocketAddresses.formatIpAddress(request.remotePeer().address());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return findHeader(request.headers(), name);
  }

  @Override
  public List<String> getHeaders(String name) {
    return findHeaders(request.headers(), name);
  }

  @Override
  public List<String> getParsedCookies(String name) {
    try {
      return request.headers().cookies().all(name, List::of);
    } catch (RuntimeException invalidCookieHeader) {
      return List.of();
    }
  }

  @Override
  public @Nullable String getQuery() {
    String query = request.query().rawValue();
    return query.isEmpty() ? null : query;
  }
}
