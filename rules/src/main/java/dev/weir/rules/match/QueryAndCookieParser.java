package dev.weir.rules.match;

import static dev.weir.rules.match.Identifiers.indexOfOrEnd;

import dev.weir.rules.call.Call;
import dev.weir.rules.net.PercentDecoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the values of a named query parameter or cookie. Allocates nothing if there is none. */
final class QueryAndCookieParser {
  /** Spring binds {@code id[]=1} to the parameter {@code id}. */
  private static final String ARRAY_SUFFIX = "[]";

  private QueryAndCookieParser() {}

  /**
   * Returns the decoded values of the parameter {@code name}, in order. Includes the aliases that
   * only some frameworks accept: {@code name[]}, and {@code =name}, which WebFlux reads as {@code
   * name}.
   */
  static List<String> findQueryParameters(@Nullable String query, String name) {
    return findQueryParameters(query, name, /* includeAliases= */ true);
  }

  /**
   * Returns the result of {@link #findQueryParameters}, and then any other values that the server
   * parses for {@code name}.
   */
  static List<String> findQueryValues(Call call, String name) {
    List<String> values = findQueryParameters(call.getQuery(), name);
    List<String> parsedValues = call.getParsedQueryValues(name);
    for (int i = 0; i < parsedValues.size(); i++) {
      if (!values.contains(parsedValues.get(i))) {
        values = appendValue(values, parsedValues.get(i));
      }
    }
    return values;
  }

  /** Returns true if the query has the parameter {@code name} itself, and not only an alias. */
  static boolean hasExactQueryParameter(@Nullable String query, String name) {
    return !findQueryParameters(query, name, /* includeAliases= */ false).isEmpty();
  }

  private static List<String> findQueryParameters(
      @Nullable String query, String name, boolean includeAliases) {
    List<String> values = List.of();
    for (int from = 0, to; query != null && from < query.length(); from = to + 1) {
      to = indexOfOrEnd(query, '&', from, query.length());
      while (includeAliases && from < to && query.charAt(from) == '=') {
        from++;
      }
      int nameEnd = indexOfOrEnd(query, '=', from, to);
      if (isParameterName(query, from, nameEnd, name, includeAliases)) {
        String value = query.substring(Math.min(nameEnd + 1, to), to);
        values = appendValue(values, PercentDecoder.decodeQueryComponent(value));
      }
    }
    return values;
  }

  /**
   * Returns the values of the cookie {@code name}, without their quotes: those in the header's
   * text, in order, and then any others that the server parses from it. An application may use
   * either.
   */
  static List<String> findCookies(Call call, String name) {
    List<String> cookieHeaders = call.getHeaders("Cookie");
    List<String> values = findCookiesInHeaders(cookieHeaders, name);
    List<String> parsedValues = cookieHeaders.isEmpty() ? List.of() : call.getParsedCookies(name);
    for (int i = 0; i < parsedValues.size(); i++) {
      String value = stripQuotes(parsedValues.get(i).strip());
      if (!value.isEmpty() && !values.contains(value)) {
        values = appendValue(values, value);
      }
    }
    return values;
  }

  private static List<String> findCookiesInHeaders(List<String> cookieHeaders, String name) {
    List<String> values = List.of();
    for (int i = 0; i < cookieHeaders.size(); i++) {
      String header = cookieHeaders.get(i);
      for (int from = 0, to; from < header.length(); from = to + 1) {
        to = indexOfOrEnd(header, ';', from, header.length());
        int nameEnd = indexOfOrEnd(header, '=', from, to);
        if (isCookieName(header, from, nameEnd, name)) {
          String value = header.substring(Math.min(nameEnd + 1, to), to);
          values = appendValue(values, stripQuotes(value.strip()));
        }
      }
    }
    return values;
  }

  static String stripQuotes(String text) {
    boolean quoted = text.length() > 1 && text.startsWith("\"") && text.endsWith("\"");
    return quoted ? text.substring(1, text.length() - 1) : text;
  }

  private static boolean isParameterName(
      String query, int from, int to, String name, boolean includeAliases) {
    if (indexOfOrEnd(query, '%', from, to) == to && indexOfOrEnd(query, '+', from, to) == to) {
      return isDecodedParameterName(query, from, to, name, includeAliases);
    }
    String decoded = PercentDecoder.decodeQueryComponent(query.substring(from, to));
    return isDecodedParameterName(decoded, 0, decoded.length(), name, includeAliases);
  }

  private static boolean isDecodedParameterName(
      String text, int from, int to, String name, boolean includeAliases) {
    int suffixLength = to - from - name.length();
    return text.startsWith(name, from)
        && (suffixLength == 0
            || (includeAliases
                && suffixLength == ARRAY_SUFFIX.length()
                && text.startsWith(ARRAY_SUFFIX, to - suffixLength)));
  }

  private static boolean isCookieName(String header, int from, int to, String name) {
    while (from < to && Character.isWhitespace(header.charAt(from))) {
      from++;
    }
    while (from < to && Character.isWhitespace(header.charAt(to - 1))) {
      to--;
    }
    return to - from == name.length() && header.startsWith(name, from);
  }

  private static List<String> appendValue(List<String> values, String value) {
    if (values.isEmpty()) {
      return List.of(value);
    }
    List<String> result = values.size() == 1 ? new ArrayList<>(values) : values;
    result.add(value);
    return result;
  }
}
