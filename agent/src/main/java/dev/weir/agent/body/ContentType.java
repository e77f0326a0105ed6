package dev.weir.agent.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code Content-Type} of a request or of a part, and the decoding of text under it. */
final class ContentType {
  private static final Pattern CHARSET = compileParameter("charset");
  private static final Pattern BOUNDARY = compileParameter("boundary");

  private final String header;
  private final String mediaType;
  private final @Nullable Charset charset;
  private final boolean unambiguous;

  ContentType(List<String> headers) {
    header = headers.isEmpty() ? "" : headers.get(0);
    mediaType = header.split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
    String charsetName = findParameter(CHARSET);
    charset = charsetName == null ? null : findCharset(charsetName);
    unambiguous =
        headers.stream().allMatch(header::equals)
            && countOccurrences("charset") == (charset == null ? 0 : 1);
  }

  /** Returns false if servers may disagree on the media type or the charset. */
  boolean isUnambiguous() {
    return unambiguous;
  }

  boolean isForm() {
    return mediaType.equals("application/x-www-form-urlencoded");
  }

  boolean isMultipart() {
    return mediaType.startsWith("multipart/");
  }

  /** Includes the types that clients send by default, such as curl's. */
  boolean permitsJson() {
    return mediaType.isEmpty()
        || mediaType.endsWith("json")
        || mediaType.equals("text/plain")
        || isForm();
  }

  /** Returns null if no supported charset is declared. */
  @Nullable Charset getCharset() {
    return charset;
  }

  /** Returns null unless there is exactly one. */
  @Nullable String findBoundary() {
    return countOccurrences("boundary=") == 1 ? findParameter(BOUNDARY) : null;
  }

  /**
   * Returns each text that an application may decode from {@code bytes}. It may ignore the declared
   * charset, and the default is UTF-8 or ISO-8859-1.
   */
  List<String> decodeText(byte[] bytes) {
    String utf8 = decodeValidUtf8(bytes);
    String defaultText = utf8 != null ? utf8 : new String(bytes, ISO_8859_1);
    return charset == null
        ? List.of(defaultText)
        : List.of(new String(bytes, charset), defaultText);
  }

  /** Returns null if {@code bytes} is not valid UTF-8. */
  static @Nullable String decodeValidUtf8(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException invalid) {
      return null;
    }
  }

  private static @Nullable Charset findCharset(String name) {
    try {
      return Charset.forName(name);
    } catch (IllegalArgumentException unsupported) {
      return null;
    }
  }

  private @Nullable String findParameter(Pattern parameter) {
    return parameter
        .matcher(header)
        .results()
        .map(match -> match.group(match.group(1) != null ? 1 : 2))
        .findFirst()
        .orElse(null);
  }

  private int countOccurrences(String lowerCaseText) {
    return header.toLowerCase(Locale.ROOT).split(lowerCaseText, -1).length - 1;
  }

  private static Pattern compileParameter(String name) {
    return Pattern.compile(
        "(?i);\\s*+" + name + "=(?:\"([^\"\\\\]++)\"|([^\\s;,\"\\\\]++))\\s*+(?:;|$)");
  }
}
