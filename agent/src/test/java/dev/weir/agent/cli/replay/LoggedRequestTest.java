package dev.weir.agent.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.time.Clock;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoggedRequestTest {
  private static final String TIMESTAMP = "[02/Jan/2027:13:55:36 +0100]";

  private final LogLineParser parser = AccessLogFixture.createParser();

  @Test
  void parsesEveryFieldOfACombinedLine() {
    LoggedRequest request =
        parseLine(
            "2001:db8::1 - ann lee "
                + TIMESTAMP
                + " \"POST /a/../%62;x?q=1 HTTP/2.0\" 401 - \"-\" \"say \\\"caf\\xC3\\xA9\\\"\" \"203.0.113.7\"");
    assertThat(
            Arrays.asList(
                request.getPeerAddress(),
                request.getUser(),
                request.getHttpMethod(),
                request.getPath(),
                request.getQuery(),
                request.getHeader("Referer"),
                request.getHeader("User-Agent"),
                request.getHeader("X-Forwarded-For"),
                request.getHeader("Cookie")))
        .containsExactly(
            "2001:db8::1",
            "ann lee",
            "POST",
            "/b",
            "q=1",
            null,
            "say \"café\"",
            "203.0.113.7",
            null);
    assertThat(request.getStatus()).isEqualTo(401);
    assertThat(TimestampParser.toInstant(request.getTimeMicros()))
        .isEqualTo("2027-01-02T12:55:36Z");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "192.0.2.1 - - " + TIMESTAMP + " \"GET /a HTTP/1.1\" 200 5",
        "192.0.2.1 ident - " + TIMESTAMP + " \"GET /a\" 200",
        "shop.test:443 192.0.2.1 - - " + TIMESTAMP + " \"GET http://shop.test/a HTTP/1.1\" 200 5",
        "web-1  | 192.0.2.1 - - [2027-01-02T13:55:36.250+01:00] \"GET /a HTTP/1.1\" 200 5 \"-\" \"cut sho",
        "Jan  2 13:55:36 web nginx[7]: 192.0.2.1 - - [2/JAN/2027:13:55:36 +0100] \"GET /a HTTP/1.1\" 200 5"
      })
  void parsesFormatVariantsOfServersAndLogCollectors(String line) {
    LoggedRequest request = parseLine(line);
    assertThat(
            Arrays.asList(
                request.getPeerAddress(),
                request.getUser(),
                request.getPath(),
                request.getHeader("User-Agent")))
        .containsExactly("192.0.2.1", null, "/a", null);
    assertThat(request.getTimeMicros() / Clock.MICROS_PER_SECOND)
        .isEqualTo(Instant.parse("2027-01-02T12:55:36Z").getEpochSecond());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "192.0.2.1 - - " + TIMESTAMP + " \"-\" 408 -",
        "192.0.2.1 - - " + TIMESTAMP + " \"\\x16\\x03 \\x01\" 400 0",
        "192.0.2.1 - - " + TIMESTAMP + " \"GET / HTTP/1.1\" 20",
        "192.0.2.1 - - [31/Feb/2027:13:55:36 +0100] \"GET / HTTP/1.1\" 200 5",
        "192.0.2.1 " + TIMESTAMP + " \"GET / HTTP/1.1\" 200 5"
      })
  void malformedLineParsesToNull(String line) {
    assertThat(parseLine(line)).isNull();
  }

  @Test
  void randomlyCorruptedLineNeverThrows() {
    Random random = new Random(1);
    int parsedCount = 0;
    for (int i = 0; i < 50_000; i++) {
      StringBuilder line =
          new StringBuilder("1.2.3.4 - u " + TIMESTAMP + " \"GET /a?b H\" 200 5 \"r\" \"u\" \"x\"");
      for (int editCount = 0; editCount < 3; editCount++) {
        int index = random.nextInt(line.length() + 1);
        line.replace(
            index,
            index + random.nextInt(9),
            random.nextBoolean() ? "" : "" + " \"\\[]-x".charAt(random.nextInt(7)));
      }
      LoggedRequest request = parseLine(line.toString().strip());
      if (request != null) {
        parsedCount++;
        assertThat(
                Arrays.asList(
                        request.getPath(),
                        request.getUser(),
                        request.getQuery(),
                        request.getPeerAddress(),
                        request.getHttpMethod(),
                        request.getHeader("user-agent"))
                    .get(0))
            .startsWith("/");
      }
    }
    assertThat(parsedCount).isPositive();
  }

  private LoggedRequest parseLine(String line) {
    try {
      return parser.parseLine(line);
    } catch (UnreadableLineException e) {
      return null;
    }
  }
}
