package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.RulesParsingFixture.parseFile;
import static dev.weir.rules.yaml.RulesParsingFixture.parseLimit;
import static dev.weir.rules.yaml.RulesParsingFixture.parseRule;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.model.ConcurrencySettings;
import dev.weir.rules.model.Fallback;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueSyntaxTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          010/s | 10/s
          100 / s | 100/s
          100/SEC | 100/s
          100 per minute | 100/min
          100 Per 5 Minutes | 100/5min
          10_000/day | 10000/d
          5/15m | 5/15min
          5/1.5h | 5/90min
          5/1.001s | 5/1001ms
          5/0.000312500d | 5/27s
          5/hr | 5/h
          1/ms | 1/ms
          1/2 weeks | 1/14d
          0/s | 0/s
          999999999999999/366d | 999999999999999/366d
          ${RATE} | 7/s
          ${RATE:-1/s} | 7/s
          ${UNSET:-2/s} | 2/s
          ${EMPTY:-3/s} | 3/s
          ${UNSET:-${RATE}} | 7/s
          1${EMPTY}${RATE} | 17/s
          !!str 4/s | 4/s
          """)
  void parsesRateSyntaxVariants(String input, String expected) {
    assertThat(parseLimit(input).rate()).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          inbound: post   /login/ => POST /login
          inbound: PUT|delete /users/{id} => PUT|DELETE /users/{id}
          inbound: GET, POST | GET /a => GET|POST /a
          inbound: PROPFIND /my files/{name}.zip => PROPFIND /my files/{name}.zip
          inbound: / => /
          outbound: "*" => *
          outbound: GET * => GET *
          outbound: search => search
          outbound: "*.Example.COM." => *.example.com
          outbound: POST HTTPS://api.vendor.com:8443/v1/** => POST https://api.vendor.com:8443/v1/**
          outbound: http://my_host/ => http://my_host
          outbound: "[0:0:0:0:0:0:0:1]:9000" => [::1]:9000
          method: com.shop.Orders$Lines#get* => com.shop.Orders$Lines#get*
          """)
  void parsesPatternSyntaxVariants(String input, String expected) {
    assertThat(parseRule(input + "; breaker: true").patterns())
        .singleElement()
        .hasToString(expected);
  }

  @Test
  void scalarsAreNotImplicitlyTyped() {
    Rule rule =
        parseRule(
            "inbound: /a; concurrency: 010; mode: off; when: {header:X: [NO, 0123, 43:1, 1.10, null, 2024-01-02]}");

    assertThat(rule.concurrency()).isEqualTo(ConcurrencySettings.ofMax(10));
    assertThat(rule.mode()).isEqualTo(Rule.Mode.OFF);
    assertThat(rule.when().get(0).values().values())
        .containsExactly(List.of("NO", "0123", "43:1", "1.10", "null", "2024-01-02"));
  }

  @Test
  void variableValuesAreNeitherParsedAsYamlNorInterpolatedAgain() {
    Rule rule =
        parseRule(
            "inbound: /a; limit: 1/s; fallback: {body: '${YAML_SYNTAX} $${RATE} $5 ${UNSET:-{}}'}");

    assertThat(((Fallback.Response) rule.fallback()).body())
        .isEqualTo("a: [b] # ${RATE} ${RATE} $5 {}");
  }

  @Test
  void overrideKeysAreInterpolated() {
    Rule rule =
        parseRule(
            "inbound: /a; key: header:K; limit: {rate: 1/s, overrides: {'${SECRET}': unlimited}}");

    assertThat(rule.limits().get(0).overrides())
        .isEqualTo(Map.of("hunter2", new RateOverride(null, null)));
  }

  @Test
  void mergePrefersExplicitKeysThenEarlierMaps() {
    Rule rule =
        parseFile(
                """
                x-slow: &slow {limit: 1/s, mode: shadow}
                x-base: &base {<<: *slow, inbound: /base, concurrency: 1}
                x-other: &other {concurrency: 2, key: ip}
                rules:
                  - {name: a, mode: enforce, <<: [*base, *other]}
                """)
            .rules()
            .get(0);

    assertThat(rule).isEqualTo(parseRule("inbound: /base; limit: 1/s; concurrency: 1; key: ip"));
  }

  @Test
  void resultIsIndependentOfEncodingAndLineEndings() throws Exception {
    String text = StarterFile.readText() + "# " + "🙂".repeat(2_000) + "\u00a0\n";
    RuleFile expected = parseFile(StarterFile.readText());

    assertThat(parseFile("\ufeff" + text.replace("\n", "\r\n"))).isEqualTo(expected);
    assertThat(parseFile(text.replace("\n", "\r"))).isEqualTo(expected);
    assertThat(parseFile(text.replace("\n", "  \n\n").strip())).isEqualTo(expected);
    assertThat(parseFile("---\n" + text + "---\n")).isEqualTo(expected);
    assertThat(RulesParsingFixture.parseBytes(text.getBytes(UTF_16))).isEqualTo(expected);
  }
}
