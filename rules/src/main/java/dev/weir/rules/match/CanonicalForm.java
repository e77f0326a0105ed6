package dev.weir.rules.match;

import dev.weir.rules.model.Source;
import dev.weir.rules.net.PercentDecoder;

/** How the equivalent spellings of a source's values are folded into one. */
enum CanonicalForm {
  /** The value is used as it is read. */
  VERBATIM,
  CLIENT_KEY,
  IDENTIFIER,
  PATH,
  AUTHORIZATION,
  /** A login name, which applications trim and compare in any case. */
  ACCOUNT_NAME,
  /** Spring MVC percent-decodes a cookie before it converts it, and Undertow drops its padding. */
  COOKIE;

  static CanonicalForm of(Source source) {
    return switch (source.kind()) {
      case USER, CLAIM, HOST, HTTP_METHOD, ARG, LOOKUP -> VERBATIM;
      case IP -> CLIENT_KEY;
      case PATH -> PATH;
      case PATH_VARIABLE, QUERY -> IDENTIFIER;
      case HEADER ->
          AuthorizationValues.isAuthorizationHeader(source.name()) ? AUTHORIZATION : IDENTIFIER;
      case COOKIE -> COOKIE;
      case FORM, JSON -> ACCOUNT_NAME;
    };
  }

  /** Returns {@code value} itself if it is canonical. */
  String canonicalize(String value) {
    return switch (this) {
      case VERBATIM -> value;
      case CLIENT_KEY -> ClientIpResolver.canonicalizeKey(value);
      case IDENTIFIER -> Identifiers.canonicalize(value);
      case PATH -> Identifiers.canonicalizeSegments(value);
      case AUTHORIZATION -> AuthorizationValues.canonicalize(value);
      case ACCOUNT_NAME -> Identifiers.canonicalize(foldCaseAndTrim(value));
      case COOKIE -> Identifiers.canonicalize(stripPadding(PercentDecoder.decodeEscapes(value)));
    };
  }

  /** Converts a pattern with {@code *} to one that matches canonical values. */
  String canonicalizeGlob(String glob) {
    return switch (this) {
      case AUTHORIZATION -> AuthorizationValues.canonicalizeScheme(glob);
      // Without its padding, "*=" would match every value.
      case COOKIE -> Identifiers.canonicalize(PercentDecoder.decodeEscapes(glob));
      default -> canonicalize(glob);
    };
  }

  /** Folds as {@link String#equalsIgnoreCase} does, and trims as both of String's methods do. */
  private static String foldCaseAndTrim(String value) {
    StringBuilder folded = new StringBuilder(value.length());
    int trimmedLength = 0;
    for (int index = 0; index < value.length(); ) {
      int codePoint = value.codePointAt(index);
      index += Character.charCount(codePoint);
      boolean isPadding =
          codePoint <= ' ' || Character.isWhitespace(codePoint) || Character.isSpaceChar(codePoint);
      if (!isPadding || trimmedLength > 0) {
        folded.appendCodePoint(Character.toLowerCase(Character.toUpperCase(codePoint)));
      }
      trimmedLength = isPadding ? trimmedLength : folded.length();
    }
    return folded.substring(0, trimmedLength);
  }

  /** Removes trailing {@code =} characters, but never the first character of {@code value}. */
  private static String stripPadding(String value) {
    int end = value.length();
    while (end > 1 && value.charAt(end - 1) == '=') {
      end--;
    }
    return value.substring(0, end);
  }
}
