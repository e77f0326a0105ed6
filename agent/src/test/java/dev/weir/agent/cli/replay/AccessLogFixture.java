package dev.weir.agent.cli.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.yaml.InvalidRulesException;
import dev.weir.rules.yaml.RulesReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates access logs, and replays them in this JVM. */
final class AccessLogFixture {
  static final FieldMappings NO_MAPPINGS = new FieldMappings(List.of());

  private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");
  private static final DateTimeFormatter TIMESTAMP_FORMAT =
      DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.ENGLISH)
          .withZone(ZoneOffset.UTC);

  private AccessLogFixture() {}

  static String formatLine(int second, String client, String path, int status) {
    return "%s - - [%s] \"GET %s HTTP/1.1\" %d 5\n"
        .formatted(client, TIMESTAMP_FORMAT.format(START.plusSeconds(second)), path, status);
  }

  /** Returns a log with one request from the same client at each offset from the start. */
  static String logAtSeconds(int... seconds) {
    return IntStream.of(seconds)
        .mapToObj(second -> formatLine(second, "192.0.2.1", "/", 200))
        .collect(Collectors.joining());
  }

  static RuleFile parseRules(String yaml) throws InvalidRulesException {
    return RulesReader.parse("rules.yaml", ("rules: [" + yaml + "]").getBytes(UTF_8), name -> null);
  }

  static ReplayReport replayLogs(String rules, String... logs)
      throws IOException, InvalidRulesException {
    return Replay.replayLogs(parseRules(rules), openLogs(logs), NO_MAPPINGS, requestCount -> {});
  }

  static LogLineParser createParser() {
    return new LogLineParser(EngineFixture.parseRules("rules: []"), NO_MAPPINGS);
  }

  static List<LogLineReader> openLogs(String... logs) throws IOException {
    List<LogLineReader> readers = new ArrayList<>();
    for (String log : logs) {
      readers.add(new LogLineReader("log", new ByteArrayInputStream(log.getBytes(UTF_8))));
    }
    return readers;
  }

  static ReplayReport.EvaluatedRule getEvaluatedRule(ReplayReport report, String rule) {
    return (ReplayReport.EvaluatedRule) report.rules().get(rule);
  }
}
