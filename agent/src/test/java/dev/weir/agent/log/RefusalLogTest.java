package dev.weir.agent.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.weir.agent.isolation.LogEvent;
import dev.weir.agent.isolation.LogFormatter;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.ForwardingCall;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalLogTest {
  private static final String TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
  private static final String TRACEPARENT = "00-" + TRACE_ID + "-00f067aa0ba902b7-01";
  private static final String API_RULE =
      "{name: api, inbound: /api/**, key: 'header:k', limit: 0/s}";

  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final Engine engine = new Engine(clock);
  private final List<LogEvent> events = new ArrayList<>();
  private boolean outputReady = true;
  private final EventLog log = new EventLog(engine, events::add, () -> outputReady);

  @Test
  void everyRefusalBelowTheRateGetsALine() {
    loadRules("100/s", "{name: api, inbound: /api/**, key: path, limit: [9/s, 1/h]}");
    for (int i = 0; i < 4; i++) {
      admit(FakeRequest.of("/api/orders/42").withHeader("traceparent", TRACEPARENT));
    }
    advanceMillis(20);
    assertThat(events).hasSize(3);
    assertThat(LogFormatter.formatText(events.get(0)))
        .endsWith(
            "INFO Rule api refused a call event.action=\"refused\" event.reason=\"limit\" rule.name=\"api\""
                + " weir.limit=\"api-1h\" weir.key=\"%s\" http.request.method=\"GET\" url.path=\"/api/orders/{id}\" trace.id=\"%s\" weir.count=1"
                    .formatted(formatKey("/api/orders/42"), TRACE_ID));
  }

  @Test
  void keyThatIsRefusedOnceIsLoggedAmongAThousandFrequentOnes() {
    loadRules("100/s", API_RULE);
    for (int step = 0; step < 130; step++) {
      IntStream.range(0, 999).forEach(i -> sendRequest("/api", "key-" + i));
      if (step == 20) {
        sendRequest("/api", "rare");
      }
      advanceMillis(100);
    }
    assertThat(events).hasSizeBetween(1_399, 1_400);
    assertThat(listValues("weir.key")).containsOnlyOnce(formatKey("rare"));
    assertThat(listValues("weir.key").stream().distinct()).hasSize(1_000);

    IntStream.range(0, 11).forEach(second -> advanceMillis(1_000));
    assertThat(sumCounts()).isEqualTo(130 * 999 + 1);
  }

  @Test
  void oneFrequentKeyGetsTheWholeRateAndDelaysNoOther() {
    loadRules("100/s", API_RULE);
    for (int step = 0; step < 50; step++) {
      IntStream.range(0, 100).forEach(i -> sendRequest("/api", "frequent"));
      advanceMillis(20);
    }
    assertThat(events).hasSizeBetween(195, 200);
    sendRequest("/api", "frequent");
    sendRequest("/api", "frequent");
    sendRequest("/api", "rare");
    advanceMillis(20);
    assertThat(listValues("weir.key")).contains(formatKey("rare"));
  }

  @Test
  void keyFloodIsBoundedAndCountedAndStarvesNoOtherRule() {
    loadRules("100/s", API_RULE + ", {name: login, inbound: /login, limit: 0/s}");
    IntStream.range(0, 10_000).forEach(i -> sendRequest("/api", "key-" + i));
    sendRequest("/login", "");
    advanceMillis(20);
    assertThat(listValues("rule.name")).containsOnlyOnce("login");
    assertThat(log.getRefusalStats().getUnloggedCount())
        .isEqualTo(10_000 - 100 - RefusalLog.MAX_QUEUED_KEYS);
    IntStream.range(0, 10).forEach(second -> log.onTick());
    assertThat(events)
        .extracting(LogEvent::getMessage)
        .anyMatch(message -> message.startsWith("Did not log 5804 refusals"));
  }

  @Test
  void blockedOutputReceivesNothingAndLosesNoRefusal() {
    loadRules("100/s", API_RULE);
    outputReady = false;
    for (int second = 0; second < 100; second++) {
      IntStream.range(0, 200).forEach(i -> sendRequest("/api", "frequent"));
      advanceMillis(1_000);
    }
    assertThat(events).isEmpty();
    outputReady = true;
    advanceMillis(20);
    assertThat(events).hasSize(101);
    assertThat(sumCounts()).isEqualTo(20_000);
  }

  @Test
  void rateBelowOnePerSecondIsObeyed() {
    loadRules("6/min", API_RULE);
    for (int second = 0; second < 65; second++) {
      sendRequest("/api", "key-" + second % 20);
      sendRequest("/api", "frequent");
      advanceMillis(1_000);
    }
    assertThat(events).hasSize(12);
  }

  @Test
  void lateShadowRefusalDoesNotReadTheRecycledRequest() {
    loadRules("100/s", "{name: api, inbound: /**, concurrency: {max: 1, wait: 1s}, mode: shadow}");
    sendRequest("/first", "");
    AtomicBoolean recycled = new AtomicBoolean();
    admit(
        new ForwardingCall(FakeRequest.of("/second")) {
          @Override
          public String getPath() {
            return recycled.get() ? "/recycled" : super.getPath();
          }
        });
    recycled.set(true);
    clock.advance(Duration.ofSeconds(2));
    advanceMillis(20);
    assertThat(listValues("url.path")).containsExactly("/second");
    assertThat(listValues("event.action")).containsExactly("shadow_refused");
    assertThat(listValues("event.reason")).containsExactly("concurrency");
  }

  @Test
  void reloadWithoutTheSettingStopsTheLines() {
    loadRules("100/s", API_RULE);
    log.applySettings(EngineFixture.parseRules("rules: []"));
    sendRequest("/api", "a");
    advanceMillis(1_000);
    assertThat(events).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "00-00000000000000000000000000000000-00f067aa0ba902b7-01",
        "ff-" + TRACE_ID + "-00f067aa0ba902b7-01",
        "00-" + TRACE_ID,
        "Bearer secret"
      })
  void invalidTraceparentIsOmitted(String traceparent) {
    loadRules("100/s", API_RULE);
    admit(FakeRequest.of("/api").withHeader("traceparent", traceparent));
    advanceMillis(20);
    assertThat(parseJson(events.get(0)).keySet()).contains("url.path").doesNotContain("trace.id");
  }

  @Test
  void textFromARequestStaysTextInBothFormats() {
    loadRules("100/s", "{name: api, inbound: /**, key: 'header:k', show-keys: true, limit: 0/s}");
    String text = "a\" b=\"c\\\r\n\u001b[2J\u2028\u202e\u00e9\ud83d\ude00";
    sendRequest("/" + text + "\ud800", text);
    advanceMillis(20);
    assertThat(listValues("url.path")).containsExactly("/" + text + "\ufffd");
    assertThat(LogFormatter.formatJson(events.get(0))).matches("[ -~]+");
    assertThat(LogFormatter.formatText(events.get(0))).matches("[ -~]+").doesNotContain(" b=\"");
  }

  private void loadRules(String rate, String rules) {
    RuleFile file =
        EngineFixture.parseRules("{log: {refusals: " + rate + "}, rules: [" + rules + "]}");
    log.subscribeToEngine();
    log.applySettings(file);
    engine.loadRules(file);
  }

  private void sendRequest(String path, String key) {
    admit(FakeRequest.of(path).withHeader("k", key));
  }

  private void admit(Call call) {
    engine.admit(DecisionStage.REQUEST, call);
  }

  private void advanceMillis(long millis) {
    log.writeRefusalLines(Duration.ofMillis(millis).toNanos());
  }

  private String formatKey(String key) {
    return engine.findRule("api").formatKey(key);
  }

  private long sumCounts() {
    return listValues("weir.count").stream().mapToLong(Long::parseLong).sum();
  }

  private List<String> listValues(String field) {
    return events.stream()
        .map(RefusalLogTest::parseJson)
        .filter(line -> line.has(field))
        .map(line -> line.get(field).getAsString())
        .toList();
  }

  private static JsonObject parseJson(LogEvent event) {
    return JsonParser.parseString(LogFormatter.formatJson(event)).getAsJsonObject();
  }
}
