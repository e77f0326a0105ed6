package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The contract, and what is particular to Helidon. */
abstract class HelidonContract extends SecuredServerContract {

  @Test
  void responseFromAnotherThreadIsObserved() {
    assertEachQuotaHeaderOnce("other-thread");
    assertBreakerOpensAfterFourFailures("action=other-thread", "other-thread");
  }

  @Test
  void eventSinkHasQuotaHeaders() {
    http.get("/shop/x?action=release&arg=sink");
    assertEachQuotaHeaderOnce("idle-stream&tag=sink");
  }

  /** Helidon routes by the decoded path, and does not resolve encoded dot segments. */
  @Test
  void encodedSeparatorsCannotBypassARule() {
    assertThat(http.getRawStatus("/shop/keys/accounts%2F9/report")).isEqualTo(429);
    assertThat(http.getRawStatus("/shop/keys/accounts/9/%2e%2e/8")).isEqualTo(429);
  }
}
