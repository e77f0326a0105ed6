package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.RulesParsingFixture.parseFile;
import static dev.weir.rules.yaml.RulesParsingFixture.parseLimit;
import static dev.weir.rules.yaml.RulesParsingFixture.parseRule;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.rules.model.AdminSettings;
import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.BreakerSettings;
import dev.weir.rules.model.CallPattern;
import dev.weir.rules.model.Charge;
import dev.weir.rules.model.ConcurrencySettings;
import dev.weir.rules.model.Fallback;
import dev.weir.rules.model.FallbackScope;
import dev.weir.rules.model.HeaderStyle;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.LogSettings;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Secret;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.StatusCodeSet;
import dev.weir.rules.model.TimeoutSettings;
import dev.weir.rules.model.TrustedProxies;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RulesReaderTest {
  @Test
  void appliesAllDefaults() {
    Rate rate = new Rate(100, ofSeconds(1));
    Limit limit =
        new Limit(
            "a",
            rate,
            Algorithm.TOKEN_BUCKET,
            100,
            Duration.ZERO,
            0,
            null,
            Map.of(),
            null,
            List.of(),
            null,
            null,
            /* shared= */ true,
            null);
    List<CallPattern> patterns = List.of(new CallPattern.Inbound(List.of(), "/api/**"));
    Rule rule =
        new Rule(
            "a",
            RuleKind.INBOUND,
            patterns,
            List.of(),
            List.of(),
            List.of(),
            List.of(limit),
            null,
            BreakerSettings.DEFAULTS,
            null,
            null,
            null,
            FallbackScope.REFUSAL,
            Rule.Mode.ENFORCE,
            100,
            /* showKeys= */ false);

    assertThat(
            parseFile(
                RulesParsingFixture.formatRuleFile(
                    "inbound: /api/**; limit: 100/s; breaker: true")))
        .isEqualTo(RuleFile.of(List.of(rule)));
    assertThat(parseRule("inbound: /a; breaker: {}").breaker()).isEqualTo(BreakerSettings.DEFAULTS);
  }

  @Test
  void readsTopLevelKeys() {
    RuleFile file =
        parseFile(
            """
            trusted-proxies: [10.0.0.0/8, "::1", "${UNSET:-}"]
            client-ip-header: Forwarded
            cors-origins: ["HTTPS://Shop.example.com:443/", "http://localhost:3000", "*"]
            headers: [standard, legacy]
            max-keys: 10_000
            log: {format: json, refusals: 100/s}
            admin: {port: 9464, host: "[::]", token: "${SECRET}"}
            x-anything: {goes: "${UNSET}"}
            rules: []
            """);

    assertThat(file)
        .isEqualTo(
            new RuleFile(
                List.of(),
                Rule.Mode.ENFORCE,
                null,
                new TrustedProxies(List.of("10.0.0.0/8", "::1"), "Forwarded", 64),
                List.of("https://shop.example.com", "http://localhost:3000", "*"),
                Set.of(HeaderStyle.STANDARD, HeaderStyle.LEGACY),
                10_000,
                new LogSettings(LogSettings.Format.JSON, new Rate(100, Duration.ofSeconds(1))),
                new AdminSettings("::", 9464, new Secret("hunter2")),
                List.of()));
    assertThat(file.toString()).doesNotContain("hunter2");
    assertThat(parseFile("{headers: none, rules: []}").headerStyles()).isEmpty();
    assertThat(parseFile("{admin: {port: 1}, rules: []}").admin())
        .isEqualTo(new AdminSettings("127.0.0.1", 1, null));
  }

  @Test
  void readsEveryKeyOfALimit() {
    Limit limit =
        parseFile(
                """
                redis: {url: "", namespace: shop}
                rules:
                  - name: api
                    inbound: /api/**
                    key: ip
                    limit:
                      rate: 10/s
                      burst: 30
                      wait: 250ms
                      overrides: {"::ffff:10.0.0.1": 20/s, 10.0.0.2: Unlimited}
                      cost: {POST /api/export: 50, /api/**: 2}
                      charge: [401, 5XX]
                      ban: 1min
                      shared: true
                      namespace: vendor:eu
                """)
            .rules()
            .get(0)
            .limits()
            .get(0);

    assertThat(limit)
        .isEqualTo(
            new Limit(
                "api",
                new Rate(10, ofSeconds(1)),
                Algorithm.TOKEN_BUCKET,
                30,
                ofMillis(250),
                0,
                null,
                Map.of(
                    "10.0.0.1",
                    new RateOverride(new Rate(20, ofSeconds(1)), null),
                    "10.0.0.2",
                    new RateOverride(null, null)),
                null,
                List.of(
                    new Limit.Cost(new CallPattern.Inbound(List.of("POST"), "/api/export"), 50),
                    new Limit.Cost(new CallPattern.Inbound(List.of(), "/api/**"), 2)),
                new Charge(
                    List.of(
                        new Charge.ResponseCondition(
                            new StatusCodeSet(Set.of(401), Set.of(5)), Map.of()))),
                ofSeconds(60),
                /* shared= */ true,
                "vendor:eu"));
  }

  @Test
  void readsEveryKeyOfABreaker() {
    Rule rule =
        parseFile(
                """
                redis: {url: "redis://localhost", namespace: shop}
                rules:
                  - name: orders
                    method: com.shop.Orders#*
                    breaker:
                      failure-rate: 12.5 %
                      min-calls: 5
                      window: 30s
                      consecutive-failures: 7
                      failure-statuses: [429, 5xx]
                      ignore-exceptions: com.shop.Orders$NotFound
                      slow-call: 2s
                      open-for: 9s
                      probes: 1
                      obey-retry-after: true
                      shared: TRUE
                      key: arg:00
                      state: open
                """)
            .rules()
            .get(0);

    assertThat(rule.breaker())
        .isEqualTo(
            new BreakerSettings(
                12.5,
                5,
                ofSeconds(30),
                7,
                new StatusCodeSet(Set.of(429), Set.of(5)),
                List.of("com.shop.Orders$NotFound"),
                ofSeconds(2),
                ofSeconds(9),
                1,
                /* obeyRetryAfter= */ true,
                /* shared= */ true,
                List.of(new Source(Source.Kind.ARG, "0")),
                BreakerSettings.ForcedState.OPEN));
  }

  @Test
  void consecutiveFailuresDefaultsToMinCalls() {
    assertThat(parseRule("inbound: /a; breaker: {min-calls: 4}").breaker().consecutiveFailures())
        .isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          100/23h | token-bucket
          100/24h | fixed-window
          100/week | fixed-window
          {rate: 100/day, burst: 5} | token-bucket
          {rate: 100/day, wait: 1s} | token-bucket
          {rate: 100/day, algorithm: SLIDING_LOG} | sliding-log
          {rate: 100/s, algorithm: leaky bucket, queue: 0} | leaky-bucket
          """)
  void periodOfOneDayOrMoreDefaultsToFixedWindow(String limit, String algorithm) {
    assertThat(parseLimit(limit).algorithm()).hasToString(algorithm);
  }

  @Test
  void multipleLimitsAreNamedByPeriod() {
    assertThat(parseRule("inbound: /a; limit: [1/s, 5/15min, {rate: 9/24h}]").limits())
        .extracting(Limit::name)
        .containsExactly("a-1s", "a-15min", "a-1d");
    assertThat(parseLimit("[1/s]").name()).isEqualTo("a");
  }

  @Test
  void zeroRateForcesZeroBurst() {
    assertThat(parseLimit("{rate: 0/s, burst: 50, cost: {/a: 5}}").burst()).isZero();
  }

  @Test
  void readsSourcesAndConditions() {
    Rule rule =
        parseRule(
            "inbound: /u/{id}; limit: 1/s; key: [IP, user, host, http-method, path, 'path:id', 'Header: X-Key', query:Q, cookie:SID]; "
                + "when: [{ip: [10.0.0.0/8, 192.168.*], http-method: get}, {host: '*.shop.com'}]; unless: {path: /u/me/}");

    assertThat(rule.key())
        .hasToString(
            "[ip, user, host, http-method, path, path:id, header:x-key, query:Q, cookie:SID]");
    assertThat(rule.when())
        .extracting(c -> c.values().toString())
        .containsExactly("{ip=[10.0.0.0/8, 192.168.*], http-method=[GET]}", "{host=[*.shop.com]}");
    assertThat(rule.unless().get(0).values()).hasToString("{path=[/u/me]}");
  }

  @Test
  void readsConcurrencyAndTimeout() {
    assertThat(parseRule("inbound: /a; concurrency: 4").concurrency())
        .isEqualTo(ConcurrencySettings.ofMax(4));
    assertThat(parseRule("inbound: /a; concurrency: Adaptive").concurrency())
        .isEqualTo(ConcurrencySettings.ofMax(ConcurrencySettings.ADAPTIVE));
    assertThat(parseRule("outbound: a; timeout: 1.5s; breaker: false").timeout())
        .isEqualTo(TimeoutSettings.of(ofMillis(1500)));
  }

  @Test
  void readsEachKindOfFallback() {
    assertThat(parseFallback("{method: cached}")).isEqualTo(new Fallback.FallbackMethod("cached"));
    assertThat(parseFallback("{value: 010}")).isEqualTo(new Fallback.Value("010"));
    assertThat(parseFallback("{value: null}")).isEqualTo(new Fallback.Value(null));
    assertThat(parseFallback("{value: 'null'}")).isEqualTo(new Fallback.Value("null"));
    assertThat(parseFallback("{status: 200, headers: {X-On: NO, X-Id: 0123}, body: '[]'}"))
        .isEqualTo(new Fallback.Response(200, Map.of("X-On", "NO", "X-Id", "0123"), "[]"));
  }

  @Test
  void methodRuleAcceptsRequestSourcesAndChargeStatuses() {
    Rule rule = parseRule("method: a.B#c; key: [ip, header:K]; limit: {rate: 1/s, charge: 401}");

    assertThat(rule.limits().get(0).charge().conditions().getFirst().statuses()).hasToString("401");
  }

  @Test
  void readsAFileWithTheProcessEnvironment(@TempDir Path directory) throws Exception {
    Path path =
        Files.writeString(
            directory.resolve("r.yaml"),
            RulesParsingFixture.formatRuleFile(
                "inbound: /a; limit: 1/s; fallback: {body: '${PATH}'}"));

    assertThat(RulesReader.read(path).rules().get(0).fallback())
        .isEqualTo(new Fallback.Response(null, Map.of(), System.getenv("PATH")));
  }

  @Test
  void reportsCauseOfReadError(@TempDir Path directory) {
    assertThatThrownBy(() -> RulesReader.read(directory.resolve("missing.yaml")))
        .hasMessageEndingWith("missing.yaml: cannot be read: no such file");
    assertThatThrownBy(() -> RulesReader.read(Path.of("missing.yaml")))
        .hasMessageEndingWith(Path.of("missing.yaml").toAbsolutePath().toString());
    assertThatThrownBy(() -> RulesReader.read(directory))
        .hasMessageStartingWith(directory + ": cannot be read: ");
  }

  private static Fallback parseFallback(String yaml) {
    return parseRule("method: a.B#c; breaker: true; fallback: " + yaml).fallback();
  }
}
