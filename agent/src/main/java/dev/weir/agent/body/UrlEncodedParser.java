package dev.weir.agent.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a field in {@code application/x-www-form-urlencoded} text. */
final class UrlEncodedParser {
  /** Parsers disagree on these: Jetty 9 decodes {@code %u0061}, and the JDK {@code %+9}. */
  private static final Pattern MALFORMED_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

  private static final ContentType QUERY_TYPE = new ContentType(List.of());

  private UrlEncodedParser() {}

  /** Searches a body of any content type. Returns true if that says that it is a form. */
  static boolean searchForm(byte[] body, ContentType contentType, FieldSearch search) {
    String octets = new String(body, ISO_8859_1);
    searchFields(octets, contentType, contentType.isForm(), search);
    Charset charset = contentType.getCharset();
    if (charset != null && !new String(new byte[] {'a', '&'}, charset).equals("a&")) {
      // WebFlux decodes the whole body before it splits it, which differs for UTF-16 or EBCDIC.
      byte[] transcoded = new String(body, charset).getBytes(UTF_8);
      searchFields(new String(transcoded, ISO_8859_1), contentType, contentType.isForm(), search);
      search.addUnknownValue();
    }
    return contentType.isForm();
  }

  /** A servlet's parameters include those of its query. */
  static void searchQuery(@Nullable String query, FieldSearch search) {
    if (query != null) {
      searchFields(new String(query.getBytes(UTF_8), ISO_8859_1), QUERY_TYPE, false, search);
    }
  }

  /** Each character of {@code octets} is one byte. */
  private static void searchFields(
      String octets, ContentType contentType, boolean isForm, FieldSearch search) {
    for (String field : octets.split("&", -1)) {
      int nameStart = 0;
      while (nameStart < field.length() && field.charAt(nameStart) == '=') {
        nameStart++;
      }
      int separatorIndex = field.indexOf('=', nameStart);
      String rawName = separatorIndex < 0 ? field : field.substring(0, separatorIndex);
      String rawValue = separatorIndex < 0 ? "" : field.substring(separatorIndex + 1);
      if (isForm && separatorIndex >= 0 && rawName.contains("%u")) {
        search.addUnknownValue();
      }
      for (String name : contentType.decodeText(decodeEscapes(rawName))) {
        if (search.matchesFormName(name)) {
          addValue(rawValue, contentType, isForm && search.isExactFormName(name), search);
        }
      }
    }
  }

  private static void addValue(
      String rawValue, ContentType contentType, boolean exact, FieldSearch search) {
    for (String value : contentType.decodeText(decodeEscapes(rawValue))) {
      search.addValue(value, exact);
    }
    if (MALFORMED_ESCAPE.matcher(rawValue).find()) {
      search.addUnknownValue();
    }
  }

  /** Returns bytes, since the charset is unknown. A malformed escape is left unchanged. */
  private static byte[] decodeEscapes(String octets) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(octets.length());
    for (int index = 0; index < octets.length(); index++) {
      char octet = octets.charAt(index);
      if (octet == '%'
          && index + 2 < octets.length()
          && HexFormat.isHexDigit(octets.charAt(index + 1))
          && HexFormat.isHexDigit(octets.charAt(index + 2))) {
        bytes.write(HexFormat.fromHexDigits(octets, index + 1, index + 3));
        index += 2;
      } else {
        bytes.write(octet == '+' ? ' ' : octet);
      }
    }
    return bytes.toByteArray();
  }
}
