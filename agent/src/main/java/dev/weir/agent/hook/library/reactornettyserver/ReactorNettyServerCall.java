package dev.weir.agent.hook.library.reactornettyserver;

import dev.weir.agent.hook.SocketAddresses;
import dev.weir.agent.hook.handler.HandlerCall;
import dev.weir.rules.net.PathNormalizer;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.Cookie;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.server.HttpServerRequest;

/** The engine's view of a request to a Reactor Netty server. */
final class ReactorNettyServerCall extends HandlerCall {
  private final HttpServerRequest request;
  private final Channel channel;

  ReactorNettyServerCall(HttpServerRequest request, Channel channel) {
    super(getRoutedTarget(request.uri()));
    this.request = request;
    this.channel = channel;
  }

  /** Removes the scheme and the authority, which Reactor Netty's routes accept in any form. */
  private static String getRoutedTarget(String target) {
    if (target.startsWith("/")) {
      return target;
    }
    Matcher matcher = AuthorityForm.PATTERN.matcher(target);
    return matcher.matches() ? Objects.requireNonNullElse(matcher.group(1), "/") : target;
  }

  /** Defers the compilation until a target has no leading slash, as in {@code host/login}. */
  private static final class AuthorityForm {
    static final Pattern PATTERN =
        Pattern.compile("(?:\\w+://)?(?:\\[.+?](?::\\d{2,5})?|[^/?]+)([/?].*)?");
  }

  /** Routes end the path at the last {@code ?}, so {@code /a/9?/b?} reaches {@code /a/{id}/b}. */
  @Override
  public @Nullable String getUnresolvedPath() {
    String target = getRoutedTarget(request.uri());
    int queryIndex = target.lastIndexOf('?');
    if (queryIndex == target.indexOf('?')) {
      return super.getUnresolvedPath();
    }
    String rawPath = target.substring(0, queryIndex).replace("?", "%3F");
    return Objects.requireNonNullElse(
        PathNormalizer.normalizeKeepingDotSegments(rawPath), PathNormalizer.normalize(rawPath));
  }

  @Override
  public String getHttpMethod() {
    return request.method().name().toUpperCase(Locale.ROOT);
  }

  @Override
  public @Nullable String getHost() {
    return request.hostName();
  }

  /**
   * Reactor Netty's forwarded-header support trusts any client, so a request with such a header has
   * the socket's peer. Any other has the address that the PROXY protocol may have supplied.
   */
  @Override
  public @Nullable String getPeerAddress() {
    boolean hasForwardedHeader =
        getHeader("X-Forwarded-For") != null || getHeader("Forwarded") != null;
    return SocketAddresses.formatIpAddress(
        hasForwardedHeader ? channel.remoteAddress() : request.remoteAddress());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return request.requestHeaders().get(name);
  }

  @Override
  public List<String> getHeaders(String name) {
    return request.requestHeaders().getAll(name);
  }

  @Override
  @SuppressWarnings("UndefinedEquals") // The keys are strings.
  public List<String> getParsedCookies(String name) {
    List<String> values = new ArrayList<>(1);
    try {
      for (Cookie cookie : request.allCookies().getOrDefault(name, List.of())) {
        values.add(cookie.value());
      }
    } catch (RuntimeException invalidCookieHeader) {
      // The application cannot read these cookies either.
    }
    return values;
  }

  /**
   * Handlers parse a query with Netty's decoder, which also ends a value at {@code ;} or {@code #}.
   */
  @Override
  public List<String> getParsedQueryValues(String name) {
    String target = request.uri();
    if (target.indexOf(';') < 0 && target.indexOf('#') < 0) {
      return List.of();
    }
    try {
      return new QueryStringDecoder(target).parameters().getOrDefault(name, List.of());
    } catch (IllegalArgumentException invalidQuery) {
      return List.of();
    }
  }

  @Override
  public @Nullable String getQuery() {
    String target = request.uri();
    int queryIndex = target.indexOf('?');
    return queryIndex < 0 ? null : target.substring(queryIndex + 1);
  }
}
