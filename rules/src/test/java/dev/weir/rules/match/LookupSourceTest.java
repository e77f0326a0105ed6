package dev.weir.rules.match;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LookupSourceTest {
  private static final String UPPER_CASE_UUID = "123E4567-E89B-12D3-A456-426614174000";

  @TempDir Path directory;

  @Test
  void aKeyMatchesInAnySpellingAndAnUnlistedOneIsCountedByAddress() throws Exception {
    Rule rule = parseRule("header:X-Key", "key: lookup:tenant");

    assertThat(readKeys(rule, "007")).containsExactly("acme");
    assertThat(readKeys(rule, UPPER_CASE_UUID)).containsExactly("initech");
    assertThat(readKeys(rule, "unlisted")).containsExactly("\0" + "203.0.113.7");
    assertThat(readKeys(rule, "7", "a", "b", "unlisted"))
        .containsExactly("acme", "globex", "\0" + "203.0.113.7");
  }

  @Test
  void aListedKeyDoesNotExemptAnUnlistedOne() throws Exception {
    RuleMatcher unless = createMatcher(parseRule("header:X-Key", "unless: {lookup:tenant: '*'}"));
    RuleMatcher when = createMatcher(parseRule("header:X-Key", "when: {lookup:tenant: acme}"));

    assertThat(unless.matches(createRequest("a"))).isFalse();
    assertThat(unless.matches(createRequest("a", "b"))).isFalse();
    assertThat(unless.matches(createRequest("unlisted"))).isTrue();
    assertThat(unless.matches(createRequest("a", "unlisted"))).isTrue();
    assertThat(when.matches(createRequest("unlisted", "a"))).isTrue();
    assertThat(when.matches(createRequest("b"))).isFalse();
  }

  @Test
  void anAliasOfAQueryParameterEarnsNoExemption() throws Exception {
    RuleMatcher unless = createMatcher(parseRule("query:id", "unless: {lookup:tenant: acme}"));

    assertThat(unless.matches(SampleCall.ofGet("/?id=a"))).isFalse();
    assertThat(unless.matches(SampleCall.ofGet("/?id[]=a"))).isTrue();
  }

  @Test
  void aLookupCanMapTheResultOfAnother() throws Exception {
    Path plans = Files.writeString(directory.resolve("plans.csv"), "tenant,plan\nacme,pro\n");
    Rule rule =
        parseRule(
            "header:X-Key}, plan: {file: '" + plans + "', by: lookup:tenant", "key: lookup:plan");

    assertThat(readKeys(rule, "a")).containsExactly("pro");
    assertThat(readKeys(rule, "a", "b")).containsExactly("pro", "\0" + "203.0.113.7");
  }

  private Rule parseRule(String by, String settings) throws IOException {
    Path table =
        Files.writeString(
            directory.resolve("tenants.csv"),
            "key,tenant\na,acme\n7,acme\nb,globex\n"
                + ValueDigest.of(UPPER_CASE_UUID)
                + ",initech\n");
    return EngineFixture.parseRules(
            "lookups: {tenant: {file: '%s', by: %s}}\nrules: [{name: a, inbound: /**, %s, limit: 1/s}]"
                .formatted(table, by, settings))
        .rules()
        .get(0);
  }

  private static RuleMatcher createMatcher(Rule rule) {
    return new RuleMatcher(rule, TrustedProxies.NONE);
  }

  private static SampleCall createRequest(String... apiKeys) {
    return SampleCall.ofGet("/").withPeer("203.0.113.7").withHeader("X-Key", apiKeys);
  }

  private static List<String> readKeys(Rule rule, String... apiKeys) {
    return new KeyReader(rule, rule.key(), TrustedProxies.NONE)
        .readKeys(createRequest(apiKeys)).stream().map(CallKey::key).toList();
  }
}
