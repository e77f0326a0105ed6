package dev.weir.rules.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.time.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UndecidedUserTest {
  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final Engine engine = new Engine(clock);

  @BeforeEach
  void loadRules() {
    engine.loadRules(
        EngineFixture.parseRules(
            """
            rules:
              - {name: users, inbound: /api/**, unless: {path: /api/health}, key: user, limit: 1/h}
              - {name: addresses, inbound: /api/guarded, key: ip, limit: 1/h}
            """));
  }

  @ParameterizedTest
  @CsvSource({
    "/api/orders, 200, true",
    "/api/orders, 401, true",
    "/api/guarded, 200, true",
    "/api/guarded, 401, false",
    "/api/health, 200, false",
    "/other, 200, false"
  })
  void matchingRequestIsAGapUnlessItIsAGuardedClientError(String path, int status, boolean gap) {
    engine.reportUndecidedUser(FakeRequest.of(path), status);

    assertThat(engine.findRule("users").wasRecentlyUndecided()).isEqualTo(gap);
    assertThat(engine.findRule("addresses").wasRecentlyUndecided()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"/api/orders, true", "/api/health, false", "/other, false"})
  void conditionOnAnUnknownClaimIsAssumedToMatch(String path, boolean gap) {
    engine.loadRules(
        EngineFixture.parseRules(
            """
            rules:
              - name: free
                inbound: /**
                when: {'claim:plan': free, path: /api/**}
                unless: {path: /api/health}
                limit: 1/h
            """));

    engine.reportUndecidedUser(FakeRequest.of(path), 200);

    assertThat(engine.findRule("free").wasRecentlyUndecided()).isEqualTo(gap);
  }

  @Test
  void gapEndsTwoMinutesAfterTheLastRequest() {
    engine.reportUndecidedUser(FakeRequest.of("/api/orders"), 200);
    clock.advance(Duration.ofSeconds(119));
    assertThat(engine.findRule("users").wasRecentlyUndecided()).isTrue();
    clock.advance(Duration.ofSeconds(1));
    assertThat(engine.findRule("users").wasRecentlyUndecided()).isFalse();
  }
}
