package dev.weir.rules.net;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Converts a raw request path to the path that a server uses for routing. */
public final class PathNormalizer {
  private PathNormalizer() {}

  /**
   * Decodes {@code rawPath}, removes its query, path parameters and empty segments, and resolves
   * dot segments. An encoded slash stays {@code %2F}. Returns the same instance if it is already
   * normalised.
   */
  public static String normalize(String rawPath) {
    return isNormalized(rawPath)
        ? rawPath
        : normalizeSegments(rawPath, /* keepDotSegments= */ false);
  }

  /** Normalises a path that the server has decoded, in which {@code %;?#} are literal. */
  public static String normalizeDecoded(String path) {
    return isNormalized(path) ? path : normalize(encodeDelimiters(path));
  }

  /** Like {@link #normalizeKeepingDotSegments}, for a path that the server has decoded. */
  public static @Nullable String normalizeDecodedKeepingDotSegments(String path) {
    return normalizeKeepingDotSegments(encodeDelimiters(path));
  }

  /**
   * Normalises {@code rawPath} without resolving dot segments. Returns null if the result equals
   * that of {@link #normalize}.
   */
  public static @Nullable String normalizeKeepingDotSegments(String rawPath) {
    String unresolved =
        isNormalized(rawPath) ? null : normalizeSegments(rawPath, /* keepDotSegments= */ true);
    return unresolved == null || unresolved.equals(normalize(rawPath)) ? null : unresolved;
  }

  /** Removes a trailing slash, so that {@code /a/} and {@code /a} are the same key. */
  public static String stripTrailingSlash(String path) {
    return path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  private static String encodeDelimiters(String path) {
    return path.replace("%", "%25").replace(";", "%3B").replace("?", "%3F").replace("#", "%23");
  }

  private static boolean isNormalized(String path) {
    char previous = 0;
    for (int index = 0; index < path.length(); index++) {
      char c = path.charAt(index);
      // Every special character is <= '?', so a letter needs only one comparison.
      if (c <= '?' && requiresNormalization(previous, c)) {
        return false;
      }
      previous = c;
    }
    return path.startsWith("/");
  }

  private static boolean requiresNormalization(char previous, char c) {
    return c == '%'
        || c == ';'
        || c == '?'
        || c == '#'
        || (previous == '/' && (c == '/' || c == '.'));
  }

  private static String normalizeSegments(String rawPath, boolean keepDotSegments) {
    String path = substringBefore('?', substringBefore('#', rawPath));
    if (isNormalized(path)) {
      return path;
    }
    Deque<String> segments = new ArrayDeque<>();
    String segment = "";
    for (String rawSegment : path.split("/", -1)) {
      segment = PercentDecoder.decodePathSegment(substringBefore(';', rawSegment));
      if (!keepDotSegments && segment.equals("..")) {
        segments.pollLast();
      } else if (!segment.isEmpty() && (keepDotSegments || !segment.equals("."))) {
        segments.add(segment);
      }
    }
    String normalized =
        "/" + String.join("/", segments) + (segment.isEmpty() && !segments.isEmpty() ? "/" : "");
    return normalized.equals(path) ? path : normalized;
  }

  private static String substringBefore(char delimiter, String text) {
    int index = text.indexOf(delimiter);
    return index < 0 ? text : text.substring(0, index);
  }
}
