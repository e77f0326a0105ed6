package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.StatusCodeSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses HTTP methods, status codes, headers and origins. */
final class HttpSyntax {
  static final List<String> COMMON_METHODS =
      List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");

  /** The other methods in IANA's registry, and PURGE and BAN, which HTTP caches use. */
  private static final List<String> RARE_METHODS =
      List.of(
          ("CONNECT TRACE QUERY PURGE BAN ACL BASELINE-CONTROL BIND CHECKIN CHECKOUT COPY LABEL"
                  + " LINK LOCK MERGE MKACTIVITY MKCALENDAR MKCOL MKREDIRECTREF MKWORKSPACE MOVE"
                  + " ORDERPATCH PROPFIND PROPPATCH REBIND REPORT SEARCH UNBIND UNCHECKOUT UNLINK"
                  + " UNLOCK UPDATE UPDATEREDIRECTREF VERSION-CONTROL")
              .split(" "));

  private static final Pattern TOKEN = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]+");
  private static final Pattern HEADER_VALUE = Pattern.compile("[\\t -~]*");
  private static final Pattern STATUS = Pattern.compile("[1-5](?:[0-9][0-9]|[xX][xX])");
  private static final Pattern ORIGIN =
      Pattern.compile("([a-z][a-z0-9+.-]*)://([a-z0-9._-]+|\\[[0-9a-f:.]+])(:[0-9]{1,5})?/?");

  private HttpSyntax() {}

  static boolean isMethod(String text) {
    return COMMON_METHODS.contains(text) || RARE_METHODS.contains(text);
  }

  static String parseMethod(String text) {
    String method = text.strip().toUpperCase(Locale.ROOT);
    if (!isMethod(method)) {
      String hint = KeywordParser.formatSuggestion(method, COMMON_METHODS);
      throw new InvalidValueException(
          "has an unknown HTTP method"
              + (hint.isEmpty() ? "; to match any method, omit it" : hint));
    }
    return method;
  }

  /** Parses an HTTP token, such as a header or cookie name. */
  static String parseToken(String text) {
    return NameSyntax.requireMatch(
        TOKEN, text, "requires a name with no space or colon, such as X-Api-Key");
  }

  static String parseHeaderValue(String text) {
    return NameSyntax.requireMatch(
        HEADER_VALUE, text, "must be one line of ASCII, because it is an HTTP header value");
  }

  static StatusCodeSet readStatusCodes(ValueReader value) {
    return readStatusCodes(value.getItems());
  }

  static StatusCodeSet readStatusCodes(List<ValueReader> items) {
    Set<Integer> codes = new HashSet<>();
    Set<Integer> classes = new HashSet<>();
    for (ValueReader item : items) {
      String status = item.parseScalar(HttpSyntax::parseStatus);
      if (status == null) {
        continue;
      }
      if (Character.isDigit(status.charAt(1))) {
        codes.add(Integer.parseInt(status));
      } else {
        classes.add(status.charAt(0) - '0');
      }
    }
    return new StatusCodeSet(Set.copyOf(codes), Set.copyOf(classes));
  }

  private static String parseStatus(String text) {
    return NameSyntax.requireMatch(
        STATUS, text, "must be a status code or a list of them, as in [401, 5xx]");
  }

  /** Returns the origin as a browser sends it: in lower case, with no path or default port. */
  static String parseOrigin(String text) {
    String origin = text.strip().toLowerCase(Locale.ROOT);
    if (origin.equals("*")) {
      return origin;
    }
    Matcher parts = ORIGIN.matcher(origin);
    require(parts.matches(), "must be \"*\" or an exact origin, such as https://shop.example.com");
    String port = Objects.requireNonNullElse(parts.group(3), "");
    boolean isDefaultPort = List.of("http:80", "https:443").contains(parts.group(1) + port);
    return parts.group(1) + "://" + parts.group(2) + (isDefaultPort ? "" : port);
  }
}
