package dev.weir.rules.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.model.Rule;
import dev.weir.rules.time.ManualClock;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A rule's {@code mode} as a percentage, and the top-level {@code mode}. */
class RolloutTest {
  private static final int KEY_COUNT = 5_000;

  private final EngineFixture process =
      new EngineFixture(new ManualClock(EngineFixture.START_MICROS), null);

  private void loadMode(String mode) {
    process.withRule("key: header:X-Key, limit: 1/h, mode: " + mode);
  }

  private EngineFixture.CallResult sendRequest(int keyIndex) {
    return process.sendRequest(FakeRequest.of("/").withHeader("X-Key", "key" + keyIndex), 200);
  }

  private List<Integer> findRefusedKeys() {
    return IntStream.range(0, KEY_COUNT)
        .filter(index -> sendRequest(index).status() == 429)
        .boxed()
        .toList();
  }

  @Test
  void raisingThePercentageKeepsItsKeysAndGivesNoFreshQuota() {
    loadMode("10%");
    assertThat(findRefusedKeys()).isEmpty();
    List<Integer> firstKeys = findRefusedKeys();
    assertThat(firstKeys).hasSizeBetween(440, 560);
    assertThat(process.engine.findRule("api").getCounters())
        .returns((long) firstKeys.size(), RuleCounters::getRefusedCount)
        .returns((long) KEY_COUNT - firstKeys.size(), RuleCounters::getShadowRefusedCount);

    loadMode("50%");
    assertThat(findRefusedKeys()).hasSizeBetween(2_400, 2_600).containsAll(firstKeys);
    loadMode("100%");
    assertThat(findRefusedKeys()).hasSize(KEY_COUNT);
    loadMode("0%");
    assertThat(findRefusedKeys()).isEmpty();
  }

  @Test
  void theSelectionIsTheSameInEveryRelease() {
    loadMode("10%");
    findRefusedKeys();

    assertThat(findRefusedKeys()).startsWith(3, 22, 43, 50, 54);
  }

  @Test
  void onlyAnEnforcedKeyGetsQuotaHeaders() {
    loadMode("50%");

    for (int index = 0; index < 20; index++) {
      assertThat(sendRequest(index).headers().containsKey("RateLimit"))
          .isEqualTo(sendRequest(index).status() == 429);
    }
  }

  @Test
  void aShadowedKeyDoesNotExemptAnEnforcedKeyOfTheSameCall() {
    process.withRule("key: query:k, limit: 0/h, mode: 50%");
    List<String> queries = IntStream.range(0, 20).mapToObj(index -> "k=key" + index).toList();
    String enforced = queries.stream().filter(this::isRefused).findFirst().orElseThrow();
    String shadowed = queries.stream().filter(query -> !isRefused(query)).findFirst().orElseThrow();

    assertThat(isRefused(shadowed + "&" + enforced)).isTrue();
  }

  private boolean isRefused(String query) {
    return process.admit(FakeRequest.of("/?" + query)).getRefusal() != null;
  }

  @ParameterizedTest
  @CsvSource({
    "enforce, enforce 12.5% shadow off",
    "shadow, shadow shadow shadow off",
    "off, off off off off"
  })
  void theTopLevelModeCapsEveryRule(String fileMode, String expectedModes) {
    process.loadRules(
        """
        mode: %s
        rules:
          - {name: a, inbound: /a, limit: 1/h}
          - {name: b, inbound: /b, limit: 1/h, key: ip, mode: 12.5%%}
          - {name: c, inbound: /c, limit: 1/h, mode: shadow}
          - {name: d, inbound: /d, limit: 1/h, mode: off}
        """
            .formatted(fileMode));

    assertThat(process.engine.getRuleFile().rules())
        .map(Rule::formatMode)
        .containsExactly(expectedModes.split(" "));
  }

  @Test
  void countsSurviveTheTopLevelMode() {
    String rules = "rules: [{name: api, inbound: /**, limit: 3/h}]";
    process.loadRules(rules);
    process.sendRequest();
    assertThat(process.loadRules("mode: off\n" + rules))
        .contains("changed the top-level mode to off");
    assertThat(process.countAdmitted(9)).isEqualTo(9);
    process.loadRules("mode: shadow\n" + rules);
    process.sendRequest();
    process.loadRules(rules);

    assertThat(process.countAdmitted(9)).isEqualTo(1);
  }
}
