package dev.weir.rules.match;

import dev.weir.rules.net.PercentDecoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A path pattern: literal segments, {@code *}, {@code {name}} and {@code **}. */
final class PathTemplate {
  /** The sentinel for a {@code **} segment, compared by identity. */
  private static final Glob DOUBLE_WILDCARD = Glob.of("**");

  private static final int NO_MATCH = -1;

  /** The leading literal segments, joined so that one comparison matches them all. */
  private final String literalPrefix;

  private final int literalSegmentCount;
  private final Glob[] segments;

  PathTemplate(String pattern) {
    List<Glob> parsedSegments = new ArrayList<>();
    for (String segment : pattern.split("/", -1)) {
      if (!segment.isEmpty()) {
        parsedSegments.add(
            segment.equals("**")
                ? DOUBLE_WILDCARD
                : Glob.parsePathSegment(PercentDecoder.decodePathSegment(segment)));
      }
    }
    StringBuilder prefix = new StringBuilder();
    int count = 0;
    while (count < parsedSegments.size()
        && parsedSegments.get(count).isLiteral()
        && !parsedSegments.get(count).isIdentifier()) {
      prefix.append('/').append(parsedSegments.get(count++).getPrefix());
    }
    segments = parsedSegments.toArray(Glob[]::new);
    literalPrefix = prefix.toString();
    literalSegmentCount = count;
  }

  boolean matches(@Nullable String path) {
    return path != null && findSegmentOffset(path, -1) != NO_MATCH;
  }

  /** Returns the value of {@code {name}}, or null if it is undefined or the path does not match. */
  @Nullable String extractVariable(String name, String path) {
    for (int i = literalSegmentCount; i < segments.length; i++) {
      if (segments[i].hasVariable(name)) {
        int from = findSegmentOffset(path, i);
        return from == NO_MATCH
            ? null
            : segments[i].extractVariable(name, path, from, findSegmentEnd(path, from));
      }
    }
    return null;
  }

  /** Returns the offset in {@code path} of the segment with {@code {name}}, or -1. */
  int findVariableOffset(String name, String path) {
    for (int i = literalSegmentCount; i < segments.length; i++) {
      if (segments[i].hasVariable(name)) {
        return findSegmentOffset(path, i);
      }
    }
    return NO_MATCH;
  }

  SegmentTrie.SegmentPattern toSegmentPattern() {
    List<Glob> allSegments = List.of(segments);
    int firstWildcard = allSegments.indexOf(DOUBLE_WILDCARD);
    return firstWildcard < 0
        ? new SegmentTrie.SegmentPattern(allSegments, null)
        : new SegmentTrie.SegmentPattern(
            allSegments.subList(0, firstWildcard),
            allSegments.subList(allSegments.lastIndexOf(DOUBLE_WILDCARD) + 1, allSegments.size()));
  }

  /**
   * Returns {@code NO_MATCH} if {@code path} does not match; otherwise the offset in it at which
   * the pattern's segment {@code segmentIndex} matched, or 0 if {@code segmentIndex} is -1.
   */
  private int findSegmentOffset(String path, int segmentIndex) {
    int offset = literalPrefix.length();
    boolean hasPrefix =
        path.startsWith(literalPrefix) && (offset == path.length() || path.charAt(offset) == '/');
    return hasPrefix ? findSegmentOffsetFrom(path, offset + 1, segmentIndex) : NO_MATCH;
  }

  /** Backtracks only to the most recent {@code **}, so the time is linear in the path's length. */
  private int findSegmentOffsetFrom(String path, int offset, int segmentIndex) {
    int nextSegment = literalSegmentCount;
    int backtrackSegment = -1;
    int backtrackOffset = 0;
    int foundOffset = 0;
    while (true) {
      if (nextSegment < segments.length && segments[nextSegment] == DOUBLE_WILDCARD) {
        backtrackSegment = ++nextSegment;
        backtrackOffset = offset;
        continue;
      }
      if (backtrackSegment == segments.length || offset >= path.length()) {
        return nextSegment == segments.length ? foundOffset : NO_MATCH;
      }
      int end = findSegmentEnd(path, offset);
      if (nextSegment < segments.length && segments[nextSegment].matches(path, offset, end)) {
        foundOffset = nextSegment++ == segmentIndex ? offset : foundOffset;
        offset = end + 1;
      } else if (backtrackSegment < 0) {
        return NO_MATCH;
      } else {
        nextSegment = backtrackSegment;
        backtrackOffset = findSegmentEnd(path, backtrackOffset) + 1;
        offset = backtrackOffset;
      }
    }
  }

  static int findSegmentEnd(String path, int from) {
    int slash = path.indexOf('/', from);
    return slash < 0 ? path.length() : slash;
  }
}
