package dev.weir.agent.cli;

import dev.weir.agent.body.ParsedBody;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The call that the arguments of {@code explain} describe. */
final class CommandLineCall implements Call {
  private final String httpMethod;
  private final UrlArgument url;
  private final Map<String, List<String>> headers;
  private final @Nullable String peerAddress;
  private final @Nullable String user;
  private final Map<String, List<String>> claims;
  private final RequestBody body;

  /**
   * Creates a call.
   *
   * @param headers the values of each header, by lower-case name
   * @param peerAddress null for an outbound call
   */
  CommandLineCall(
      String httpMethod,
      UrlArgument url,
      Map<String, List<String>> headers,
      @Nullable String peerAddress,
      @Nullable String user,
      Map<String, List<String>> claims,
      byte[] body) {
    this.httpMethod = httpMethod;
    this.url = url;
    this.headers = headers;
    this.peerAddress = peerAddress;
    this.user = user;
    this.claims = claims;
    this.body = ParsedBody.of(this, body);
  }

  @Override
  public String getHttpMethod() {
    return httpMethod;
  }

  @Override
  public String getPath() {
    return url.path();
  }

  @Override
  public String getScheme() {
    return url.scheme();
  }

  /** For an inbound request a {@code Host} header overrides the URL, as it does in a server. */
  @Override
  public @Nullable String getHost() {
    String hostHeader = peerAddress == null ? null : getHeader("Host");
    UrlArgument requested = hostHeader == null ? url : UrlArgument.parse(hostHeader);
    return requested == null ? null : requested.host();
  }

  @Override
  public int getPort() {
    return url.port();
  }

  @Override
  public @Nullable String getPeerAddress() {
    return peerAddress;
  }

  @Override
  public @Nullable String getQuery() {
    return url.query();
  }

  @Override
  public RequestBody getBody() {
    return body;
  }

  @Override
  public @Nullable String getUser() {
    return user;
  }

  @Override
  public List<String> getClaimValues(String name) {
    return claims.getOrDefault(name, List.of());
  }

  @Override
  public @Nullable String getHeader(String name) {
    return getHeaders(name).stream().findFirst().orElse(null);
  }

  @Override
  public List<String> getHeaders(String name) {
    return headers.getOrDefault(name.toLowerCase(Locale.ROOT), List.of());
  }
}
