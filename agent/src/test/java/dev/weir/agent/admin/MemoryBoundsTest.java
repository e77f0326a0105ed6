package dev.weir.agent.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.agent.coverage.DestinationCounts;
import dev.weir.agent.coverage.TrafficMonitor;
import dev.weir.rules.breaker.state.BreakerState;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.time.ManualClock;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The statistics behind the admin port use bounded memory for any traffic. */
class MemoryBoundsTest {
  private record OutboundCall(String host, int port, String query) implements Call {
    @Override
    public String getHost() {
      return host;
    }

    @Override
    public int getPort() {
      return port;
    }

    @Override
    public String getQuery() {
      return query;
    }
  }

  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final Engine engine = new Engine(clock);
  private final BreakerMetrics breakerMetrics = new BreakerMetrics(engine);
  private final TrafficMonitor traffic = new TrafficMonitor(List.of());

  @BeforeEach
  void addListeners() {
    engine.addListener(breakerMetrics);
    engine.addListener(traffic);
  }

  @Test
  void reloadRemovesOnlyTheBreakersThatNoCallCanSelect() {
    loadRule("outbound: '*', breaker: {min-calls: 1}");
    sendCall("bank", "", 500);
    sendCall("mail", "", 500);
    loadRule("outbound: 'bank:443/pay/**', breaker: {min-calls: 1}");
    breakerMetrics.removeObsoleteRules();
    assertThat(breakerMetrics.getStateCounts(engine.findRule("r")))
        .allMatch(counts -> counts.target().equals("bank:443"))
        .contains(new BreakerMetrics.StateCounts("bank:443", BreakerState.OPEN, 1, 1));
    loadRule("outbound: 'bank:443/pay/**', breaker: {min-calls: 1, key: 'query:k'}");
    assertThat(breakerMetrics.getStateCounts(engine.findRule("r")))
        .allMatch(counts -> counts.breakerCount() == 0);
  }

  @Test
  void keyedBreakersAreAggregatedByAddress() {
    loadRule("outbound: '*', breaker: {min-calls: 1, key: 'query:k'}");
    sendCall("bank", "k=1", 500);
    sendCall("bank", "k=2", 500);
    sendCall("bank", "k=3", 200);
    assertThat(breakerMetrics.getStateCounts(engine.findRule("r")))
        .containsExactly(
            new BreakerMetrics.StateCounts("bank:443", BreakerState.CLOSED, 1, 0),
            new BreakerMetrics.StateCounts("bank:443", BreakerState.OPEN, 2, 2),
            new BreakerMetrics.StateCounts("bank:443", BreakerState.HALF_OPEN, 0, 0));
  }

  @Test
  void inboundBreakerKeyIsNotALabelEvenIfItLooksLikeAnAddress() {
    loadRule("inbound: /**, breaker: {min-calls: 1, key: path}");
    engine
        .admit(DecisionStage.REQUEST, FakeRequest.of("/bank:443"))
        .complete(CallOutcome.responded(500, null));
    assertThat(breakerMetrics.getStateCounts(engine.findRule("r")))
        .extracting(BreakerMetrics.StateCounts::target)
        .containsOnly("");
  }

  @Test
  void excessTargetsShareOneLabelAndEvictionLosesNoTransition() {
    loadRule("outbound: '*', breaker: {min-calls: 1}");
    IntStream.range(0, 10_000).forEach(i -> sendCall("host-" + i, "", 500));
    assertThat(breakerMetrics.getStateCounts(engine.findRule("r")))
        .hasSize((BreakerMetrics.MAX_TARGETS_PER_RULE + 1) * 3)
        .filteredOn(counts ->
            counts.target().equals(BreakerMetrics.OVERFLOW_TARGET)
                && counts.state() == BreakerState.OPEN)
        .extracting(BreakerMetrics.StateCounts::transitionCount)
        .containsExactly(9_900L);
  }

  @Test
  void mostCalledUnguardedHostSurvivesManyDistinctHosts() {
    loadRule("outbound: guarded, breaker: true");
    List.of("busy", "BUSY", "guarded").forEach(host -> sendCall(host, "", 200));
    IntStream.range(0, 10_000).forEach(i -> sendCall("host-" + i, "", 200));
    assertThat(traffic.getUnguardedDestinations().getHosts())
        .hasSizeLessThanOrEqualTo(DestinationCounts.MAX_HOSTS)
        .startsWith(new DestinationCounts.DestinationCount("busy:443", 2));
  }

  @Test
  void historyKeepsLatestRatesAndExcludesEarlierDecisions() {
    loadRule("outbound: '*', limit: 1000/s");
    sendCall("bank", "", 200);
    DecisionRateHistory history = new DecisionRateHistory(engine, clock);
    sendCallsAndSample(history, 0);
    assertThat(history.getLatestRates(engine.findRule("r")).allowed()).isZero();
    IntStream.rangeClosed(1, 200).forEach(rate -> sendCallsAndSample(history, rate));
    assertThat(history.getPoints(engine.findRule("r")))
        .extracting(point -> point.perSecond().allowed())
        .containsExactlyElementsOf(
            IntStream.rangeClosed(51, 200).asDoubleStream().boxed().toList());
  }

  private void sendCallsAndSample(DecisionRateHistory history, int perSecond) {
    IntStream.range(0, perSecond * 2).forEach(i -> sendCall("bank", "", 200));
    clock.advance(Duration.ofSeconds(2));
    history.recordSample();
  }

  private void loadRule(String ruleYaml) {
    engine.loadRules(EngineFixture.parseRules("rules: [{name: r, " + ruleYaml + "}]"));
  }

  private void sendCall(String host, String query, int status) {
    engine
        .admit(DecisionStage.OUTBOUND, new OutboundCall(host, 443, query))
        .complete(CallOutcome.responded(status, null));
  }
}
