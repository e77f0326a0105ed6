package dev.weir.rules.match;

import static dev.weir.rules.match.SampleCall.ofGet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.ManualClock;
import dev.weir.rules.util.ValueDigest;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code sha256:HEX} and masked keys in {@code overrides}, and the parsing of masked keys. */
class DigestOverrideTest {
  private static final String STORE_DIGEST = "AAAAAAAAAAAAAAAAAAAA-_";
  private static final String MASK = "sha256:f52fbd32b2b3b86f";

  private final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);
  private final Engine engine = new Engine(clock);

  @ParameterizedTest
  @ValueSource(
      strings = {
        MASK + "f88ef6c490628285f482af15ddcb29541f94bcf526a3f6c7",
        MASK,
        MASK + "@" + STORE_DIGEST
      })
  void digestSelectsItsValueAndNotItself(String digest) {
    loadLimit("rate: 1/h, overrides: {" + digest + ": 3/h, plain: 2/h}");

    assertThat(countAdmitted(createCall("hunter2"))).isEqualTo(3);
    assertThat(countAdmitted(createCall("plain"))).isEqualTo(2);
    assertThat(countAdmitted(createCall(digest))).isEqualTo(1);
    assertThat(countAdmitted(createCall("\0" + digest))).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ann@example.com", "Ann@Example.com"})
  void digestMayBeOfTheCanonicalValueOrOfTheSpellingSent(String hashedValue) {
    loadLimit("rate: 1/h, overrides: {" + ValueDigest.of(hashedValue) + ": 3/h}");
    assertThat(countAdmitted(createCall("Ann@Example.com"))).isEqualTo(3);
  }

  @Test
  void maskedKeyTakesPrecedenceOverItsPlanUntilItsEnd() {
    Instant end = Instant.EPOCH.plus(EngineFixture.START_MICROS, ChronoUnit.MICROS).plusSeconds(60);
    loadLimit(
        "rate: 1/day, overrides-by: 'header:Plan', overrides: {%s: 2/day, %s: {rate: 5/day, until: %s}}"
            .formatted(ValueDigest.of("pro"), MASK, end));
    assertThat(countAdmitted(createCall("hunter2").withHeader("Plan", "pro"))).isEqualTo(5);
    assertThat(countAdmitted(createCall("other").withHeader("Plan", "pro"))).isEqualTo(2);

    clock.advance(Duration.ofDays(5));

    assertThat(countAdmitted(createCall("hunter2").withHeader("Plan", "pro"))).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"hunter2", MASK + "f88e"})
  void maskFindsTheOverrideOfItsKey(String entry) {
    loadLimit("rate: 1/h, overrides: {other: 2/h, " + entry + ": 3/h}");
    Rule rule = engine.getRuleFile().rules().getFirst();
    OverrideResolver resolver =
        new OverrideResolver(
            rule, rule.limits().getFirst(), engine.getRuleFile().trustedProxies(), () -> 0);

    assertThat(resolver.findKeyOverride(ValueDigest.parse(MASK)).rate().count()).isEqualTo(3);
    assertThat(resolver.findKeyOverride(ValueDigest.of("unlisted"))).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sha256:f52f: 2/h | from 16 to 64 hexadecimal digits",
        MASK + ": 2/h, hunter2: 3/h | stands for the same value",
        MASK + ": 2/h, " + MASK + "f8: 3/h | stands for the same value",
        "\"203.0.113.7, " + MASK + "\": 2/h | is a key of several sources"
      })
  void invalidEntryIsAnError(String entries, String expectedMessage) {
    assertThatThrownBy(() -> loadLimit("rate: 1/h, overrides: {" + entries + "}"))
        .hasMessageContaining(expectedMessage);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'header:Key'",
        "[ip, 'header:Key']",
        "['header:Key', user]",
        "['query:a', 'header:Key', ip]"
      })
  void everyFormattedKeyCanBeParsed(String sources) {
    loadRule("key: " + sources + ", limit: 1/h");
    Rule rule = engine.getRuleFile().rules().getFirst();
    String key =
        new KeyReader(rule, rule.key(), engine.getRuleFile().trustedProxies())
            .readKey(createCall("hunter2"));
    KeyFormatter formatter = new KeyFormatter(rule, rule.key());
    List<String> digests = List.of(STORE_DIGEST, STORE_DIGEST.replace('A', 'b'));

    assertThat(
            List.of(formatter.formatMasked(key, digests), formatter.formatForStore(key, digests)))
        .allSatisfy(text -> assertThat(MaskedKey.parse(text).storeDigests()).isEqualTo(digests));
  }

  private static SampleCall createCall(String key) {
    return ofGet("/").withHeader("Key", key);
  }

  private void loadLimit(String limitEntries) {
    loadRule("key: 'header:Key', limit: {" + limitEntries + "}");
  }

  private void loadRule(String ruleEntries) {
    engine.loadRules(
        EngineFixture.parseRules("rules: [{name: a, inbound: /**, " + ruleEntries + "}]"));
  }

  private long countAdmitted(Call call) {
    return IntStream.range(0, 10)
        .filter(i -> engine.admit(DecisionStage.REQUEST, call).getRefusal() == null)
        .count();
  }
}
