package dev.weir.agent.cli.replay;

import dev.weir.rules.net.LenientUrl;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the access logs of AWS's Application and Classic Load Balancers. */
final class AwsLogParser {
  /** An Application Load Balancer's status for a client that disconnects before the response. */
  private static final String CLIENT_CLOSED_STATUS = "460";

  /**
   * A Classic Load Balancer logs no type, and no fields after the TLS protocol. The client always
   * has a port, and has no brackets if it is an IPv6 address.
   */
  private static final Pattern FORMAT =
      Pattern.compile(
          "(?:[a-z]\\w*+ )?(?<time>\\d{4}-\\S++) \\S++ (?<client>\\S+):\\d++ \\S++"
              + " (?:-?[\\d.]++ ){3}(?<status>\\S++) \\S++ \\d++ \\d++"
              + " \"(?<method>\\S++) (?<url>\\S++) [^\"]*+\""
              + " \"(?<userAgent>.*?)\" [^\\s\"]++ [^\\s\"]++"
              + "(?: \\S++ (?:\"[^\"]*+\" ){3}\\S++ (?<creationTime>\\d{4}-\\S++))?(?: .*+)?");

  private AwsLogParser() {}

  static LoggedRequest parse(String line, TimestampParser timestampParser)
      throws UnreadableLineException {
    Matcher fields = FORMAT.matcher(line);
    if (!fields.matches()) {
      throw UnreadableLineException.ofUnknownFormat();
    }
    // An Application Load Balancer's first timestamp is that of the response.
    String creationTime = fields.group("creationTime");
    String status = fields.group("status");
    ParsedRequest request =
        new ParsedRequest(
            timestampParser.parseMicros(creationTime != null ? creationTime : fields.group("time")),
            fields.group("method"),
            fields.group("url"),
            status.equals(CLIENT_CLOSED_STATUS) ? "-" : status);
    request.putField("query", "");
    request.putField("host", LenientUrl.parse(fields.group("url")).host());
    request.putField(LoggedRequest.USER_AGENT, QuotedText.unescapeField(fields.group("userAgent")));
    request.resolvePeer(fields.group("client"));
    return request;
  }
}
