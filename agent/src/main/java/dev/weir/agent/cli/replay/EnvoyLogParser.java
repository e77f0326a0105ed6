package dev.weir.agent.cli.replay;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses Envoy's default format, and Istio's, which adds fields after the flags and at the end. */
final class EnvoyLogParser {
  private static final Pattern FORMAT =
      Pattern.compile(
          "\\[(?<time>[^]]++)] \"(?<method>\\S++) (?<target>\\S++) \\S++ (?<status>\\d++) \\S++"
              + " (?:\\S++ \\S++ \"[^\"]*+\" )?\\d++ \\d++ \\S++ \\S++"
              // Envoy does not escape quotes, which a user agent may contain.
              + " \"(?<forwardedFor>[^\"]*+)\" \"(?<userAgent>.*)\" \"(?<requestId>[^\"]*+)\""
              + " \"(?<authority>[^\"]*+)\" \"[^\"]*+\""
              + "(?: \\S++ \\S++ \\S++ (?<peer>\\S++) \\S++ \\S++)?");

  private EnvoyLogParser() {}

  /** Parses {@code line} from the index {@code start}. Returns null if it is in another format. */
  static @Nullable LoggedRequest parse(String line, int start, TimestampParser timestampParser)
      throws UnreadableLineException {
    Matcher fields = FORMAT.matcher(line).region(start, line.length());
    if (!fields.matches()) {
      return null;
    }
    ParsedRequest request =
        new ParsedRequest(
            timestampParser.parseMicros(fields.group("time")),
            fields.group("method"),
            fields.group("target"),
            fields.group("status"));
    request.putField("query", "");
    request.putField("host", fields.group("authority"));
    request.putField("header:x-request-id", fields.group("requestId"));
    request.putField(LoggedRequest.USER_AGENT, fields.group("userAgent"));
    request.putField(LoggedRequest.FORWARDED_FOR, fields.group("forwardedFor"));
    request.resolvePeer(fields.group("peer"));
    return request;
  }
}
