package dev.weir.rules.match;

import static dev.weir.rules.match.SampleCall.ofGet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.util.ValueDigest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code sha256:HEX} in place of a condition's value. */
class DigestConditionTest {
  /** From {@code printf %s hunter2 | sha256sum}. */
  private static final String DIGEST =
      "sha256:f52fbd32b2b3b86ff88ef6c490628285f482af15ddcb29541f94bcf526a3f6c7";

  @ParameterizedTest
  @ValueSource(
      strings = {
        DIGEST,
        "sha256:f52fbd32b2b3b86f",
        "SHA256:F52FBD32B2B3B86F",
        "sha256:f52fbd32b2b3b86f@AAAAAAAAAAAAAAAAAAAA-_.BBBBBBBBBBBBBBBBBBBBBB"
      })
  void digestMatchesItsValueAndNotItself(String digest) {
    RuleMatcher matcher = createMatcher("when: {header:Key: [plain, " + digest + "]}");

    assertThat(matcher.matches(ofGet("/").withHeader("Key", "hunter2"))).isTrue();
    assertThat(matcher.matches(ofGet("/").withHeader("Key", "plain"))).isTrue();
    assertThat(matcher.matches(ofGet("/").withHeader("Key", "hunter3"))).isFalse();
    assertThat(matcher.matches(ofGet("/").withHeader("Key", digest))).isFalse();
    assertThat(matcher.matches(ofGet("/"))).isFalse();
  }

  @Test
  void everyDigitOfALongDigestIsCompared() {
    RuleMatcher matcher = createMatcher("when: {header:Key: " + DIGEST.replace("c7", "c8") + "}");
    assertThat(matcher.matches(ofGet("/").withHeader("Key", "hunter2"))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ann@example.com", "Ann@Example.com"})
  void digestMayBeOfTheCanonicalValueOrOfTheSpellingSent(String hashedValue) {
    RuleMatcher matcher = createMatcher("when: {header:Key: " + ValueDigest.of(hashedValue) + "}");
    assertThat(matcher.matches(ofGet("/").withHeader("Key", "Ann@Example.com"))).isTrue();
  }

  @Test
  void digestMatchesAnAddress() {
    RuleMatcher matcher = createMatcher("unless: {ip: " + ValueDigest.of("203.0.113.7") + "}");

    assertThat(matcher.matches(ofGet("/").withPeer("203.0.113.7"))).isFalse();
    assertThat(matcher.matches(ofGet("/").withPeer("203.0.113.8"))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"sha256:f52fbd32", "sha256:f52fbd32b2b3b86g", DIGEST + "0"})
  void malformedDigestIsAnError(String digest) {
    assertThatThrownBy(() -> createMatcher("when: {header:Key: " + digest + "}"))
        .hasMessageContaining("from 16 to 64 hexadecimal digits");
  }

  private static RuleMatcher createMatcher(String condition) {
    RuleFile file =
        EngineFixture.parseRules("rules: [{name: a, inbound: /**, limit: 1/s, " + condition + "}]");
    return new RuleMatcher(file.rules().getFirst(), file.trustedProxies());
  }
}
