package dev.weir.rules.engine;

import dev.weir.rules.call.Call;
import java.util.Locale;
import java.util.Map;

/** An immutable inbound request from 127.0.0.1. */
public final class FakeRequest implements Call {
  private final String httpMethod;
  private final String path;
  private final Map<String, String> headers;
  private final int serverThreadCount;

  /** The keys of {@code headers} must be in lower case. */
  public FakeRequest(
      String httpMethod, String path, Map<String, String> headers, int serverThreadCount) {
    this.httpMethod = httpMethod;
    this.path = path;
    this.headers = headers;
    this.serverThreadCount = serverThreadCount;
  }

  /** Returns a GET request with no headers. {@code path} may end in a query. */
  public static FakeRequest of(String path) {
    return new FakeRequest("GET", path, Map.of(), 0);
  }

  /** Returns a copy that has only this header. */
  public FakeRequest withHeader(String name, String value) {
    return new FakeRequest(
        httpMethod, path, Map.of(name.toLowerCase(Locale.ROOT), value), serverThreadCount);
  }

  @Override
  public String getHttpMethod() {
    return httpMethod;
  }

  @Override
  public String getPath() {
    int queryIndex = path.indexOf('?');
    return queryIndex < 0 ? path : path.substring(0, queryIndex);
  }

  @Override
  public String getQuery() {
    int queryIndex = path.indexOf('?');
    return queryIndex < 0 ? null : path.substring(queryIndex + 1);
  }

  @Override
  public String getHeader(String name) {
    return headers.get(name.toLowerCase(Locale.ROOT));
  }

  @Override
  public String getPeerAddress() {
    return "127.0.0.1";
  }

  @Override
  public int getServerThreadCount() {
    return serverThreadCount;
  }
}
