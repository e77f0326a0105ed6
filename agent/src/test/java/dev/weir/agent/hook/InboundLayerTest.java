package dev.weir.agent.hook;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.call.RefusalCarrier;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.time.ManualClock;
import org.junit.jupiter.api.Test;

class InboundLayerTest {
  private final Engine engine = new Engine(new ManualClock(EngineFixture.START_MICROS));

  private static final class CarrierException extends Exception implements RefusalCarrier {
    private final transient Refusal refusal;

    CarrierException(Refusal refusal) {
      this.refusal = refusal;
    }

    @Override
    public Refusal getRefusal() {
      return refusal;
    }
  }

  @Test
  void scopeExistsOnlyWhileAMethodRuleReadsTheRequest() {
    loadRule("method: a.B#c, key: 'arg:0', limit: 1/s");
    assertThat(createRequest().bindScope(() -> null)).isNull();
    loadRule("method: a.B#c, key: ip, limit: 1/s, mode: 'off'");
    assertThat(createRequest().bindScope(() -> null)).isNull();
    loadRule("inbound: /**, key: ip, limit: 1/s");
    assertThat(createRequest().bindScope(() -> null)).isNull();
    assertThat(InboundLayer.canRefuseInnerCalls(engine)).isFalse();
  }

  @Test
  void closingABindingRestoresTheEnclosingScope() {
    loadRule("method: a.B#c, key: user, limit: 1/s");
    InboundRequest request = createRequest();
    try (var _ = request.bindScope(() -> null)) {
      try (var _ = request.bindScope(() -> () -> "ann")) {
        assertThat(RequestScope.findCurrent().getCall().getUser()).isEqualTo("ann");
      }
      assertThat(RequestScope.findCurrent().getCall().getUser()).isNull();
    }
    assertThat(RequestScope.findCurrent()).isNull();
  }

  @Test
  void connectionIsHeldUntilItsHandlerReturnsEvenIfTheRequestEndsFirst() {
    loadRule("jdbc: '*', limit: 1/s");
    InboundRequest request = createRequest();
    try (var _ = request.bindScope(() -> null)) {
      HeldConnections.ofCurrentThread().add();
      request.getResponse().onEnd();
      assertThat(HeldConnections.ofCurrentThread().isAnyHeld()).isTrue();
    }
    try (var _ = createRequest().bindScope(() -> null)) {
      assertThat(HeldConnections.ofCurrentThread().isAnyHeld()).isFalse();
    }
  }

  @Test
  void onlyADatabaseFailureCountsAsASuppressedException() {
    loadRule("jdbc: '*', breaker: true");
    assertThat(findResponseForSuppressed(Refusal.Reason.DATABASE_FAILURE).status()).isEqualTo(503);
    assertThat(findResponseForSuppressed(Refusal.Reason.BREAKER)).isNull();
  }

  @Test
  void cycleOfCausesIsNoRefusal() {
    Exception first = new Exception();
    first.initCause(new Exception(first));
    assertThat(InboundLayer.findRefusalResponse(engine, first, _ -> null)).isNull();
  }

  private SyntheticResponse findResponseForSuppressed(Refusal.Reason reason) {
    Exception cause = new Exception();
    cause.addSuppressed(
        new CarrierException(new Refusal(engine.getRuleFile().rules().getFirst(), reason, 1)));
    return InboundLayer.findRefusalResponse(engine, new RuntimeException(cause), _ -> null);
  }

  private InboundRequest createRequest() {
    return InboundLayer.ofNewRequest(engine, new Call() {}).getRequest();
  }

  private void loadRule(String yamlEntries) {
    engine.loadRules(EngineFixture.parseRules("rules: [{name: a, " + yamlEntries + "}]"));
  }
}
