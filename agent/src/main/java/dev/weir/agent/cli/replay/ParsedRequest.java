package dev.weir.agent.cli.replay;

import dev.weir.rules.net.IpAddress;
import dev.weir.rules.net.LenientUrl;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A request whose line has been split into the values of sources. */
final class ParsedRequest extends LoggedRequest {
  private static final int OBJECT_OVERHEAD_BYTES = 300;
  private static final int VALUE_OVERHEAD_BYTES = 100;
  private static final String COOKIE_PREFIX = "cookie:";
  private static final Pattern HTTP_METHOD = Pattern.compile("[A-Za-z][A-Za-z-]*");

  private final String httpMethod;
  private final String target;
  private final int status;

  /** Has an empty list for a source whose field is present but empty. */
  private final Map<String, List<String>> valuesBySource = new HashMap<>(8);

  private int heapBytes;

  ParsedRequest(long timeMicros, String httpMethod, String target, String statusText)
      throws UnreadableLineException {
    super(timeMicros);
    status =
        statusText.equals("0") || statusText.equals("-")
            ? NO_RESPONSE_STATUS
            : statusText.length() == 3 ? parseStatus(statusText, 0) : -1;
    if (status < 0 || isEmptyField(target) || !HTTP_METHOD.matcher(httpMethod).matches()) {
      throw UnreadableLineException.ofInvalidRequest();
    }
    this.httpMethod = httpMethod.toUpperCase(Locale.ROOT);
    this.target = target;
    heapBytes = OBJECT_OVERHEAD_BYTES + 2 * target.length();
  }

  static boolean isEmptyField(String field) {
    return field.isEmpty() || field.equals("-");
  }

  /** Records that the line has a field for {@code source}, which may be empty. */
  void putField(String source, String field) {
    putFields(source, List.of(field));
  }

  /** Replaces the values of {@code source} with those of {@code fields} that are not empty. */
  void putFields(String source, List<String> fields) {
    List<String> values = new ArrayList<>(fields.size());
    for (String field : fields) {
      heapBytes += VALUE_OVERHEAD_BYTES + field.length();
      if (!isEmptyField(field)) {
        values.add(field);
      }
    }
    valuesBySource.put(source, List.copyOf(values));
  }

  /**
   * Sets the peer to the last address in {@code addresses}. If it has none, the peer is the last
   * address in {@code X-Forwarded-For}, which a proxy appends for its own peer.
   */
  void resolvePeer(@Nullable String addresses) {
    if (addresses == null || !AddressList.endsWithAddress(addresses)) {
      addresses = String.join(",", getValues(FORWARDED_FOR));
    }
    IpAddress peer = IpAddress.parseEndpoint(AddressList.getLastHop(addresses));
    if (peer != null) {
      putField("ip", peer.toString());
      if (addresses.indexOf(',') >= 0 && getValues(FORWARDED_FOR).isEmpty()) {
        putField(FORWARDED_FOR, addresses);
      }
    }
  }

  @Override
  int getStatus() {
    return status;
  }

  @Override
  String getTarget() {
    return target;
  }

  @Override
  int estimateHeapBytes() {
    return heapBytes;
  }

  @Override
  void addLoggedSources(Set<String> sources) {
    sources.addAll(valuesBySource.keySet());
  }

  @Override
  public String getHttpMethod() {
    return httpMethod;
  }

  @Override
  public @Nullable String getPeerAddress() {
    return getFirstValue("ip");
  }

  @Override
  public @Nullable String getUser() {
    return getFirstValue("user");
  }

  @Override
  public @Nullable String getHost() {
    String authority = getFirstValue("host");
    return authority == null ? null : LenientUrl.parse(authority).host();
  }

  @Override
  public @Nullable String getHeader(String name) {
    List<String> values = getHeaders(name);
    return values.isEmpty() ? null : values.get(0);
  }

  @Override
  public List<String> getHeaders(String name) {
    String source = toHeaderSource(name);
    return source.equals(COOKIE_HEADER) && !valuesBySource.containsKey(source)
        ? formatCookies()
        : getValues(source);
  }

  @Override
  public List<String> getClaimValues(String name) {
    return getValues("claim:" + name);
  }

  /** Returns a {@code Cookie} header for each cookie that has a field of its own. */
  private List<String> formatCookies() {
    List<String> headers = new ArrayList<>();
    valuesBySource.forEach((source, values) -> {
      if (source.startsWith(COOKIE_PREFIX)) {
        values.forEach(
            value -> headers.add(source.substring(COOKIE_PREFIX.length()) + "=" + value));
      }
    });
    return headers;
  }

  private List<String> getValues(String source) {
    return valuesBySource.getOrDefault(source, List.of());
  }

  private @Nullable String getFirstValue(String source) {
    List<String> values = getValues(source);
    return values.isEmpty() ? null : values.get(0);
  }
}
