package dev.weir.agent.cli.replay;

import static dev.weir.agent.cli.replay.AccessLogFixture.formatLine;
import static dev.weir.agent.cli.replay.AccessLogFixture.getEvaluatedRule;
import static dev.weir.agent.cli.replay.AccessLogFixture.logAtSeconds;
import static dev.weir.agent.cli.replay.AccessLogFixture.replayLogs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.agent.stats.TopKTracker.ItemCount;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.match.OverrideResolver;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest {
  private static final String RULE = "{name: r, inbound: /**, key: ip, limit: 1/10s}";

  @Test
  void sortsLinesAndMergesLogs() throws Exception {
    assertThat(replayLogs(RULE, logAtSeconds(40, 20, 45), logAtSeconds(10, 0, 30)))
        .isEqualTo(replayLogs(RULE, logAtSeconds(0, 10, 20, 30, 40, 45)));
    assertThat(replayLogs(RULE, logAtSeconds(40, 20, 45), logAtSeconds(10, 0, 30)).refused())
        .isEqualTo(1);
  }

  @Test
  void skipsALineThatIsOutOfOrderBeyondTheSortBuffer() throws Exception {
    String longLine = formatLine(100, "192.0.2.1", "/" + "a".repeat(60_000), 200);
    ReplayReport report = replayLogs(RULE, longLine.repeat(500) + logAtSeconds(0));
    assertThat(report.late()).isEqualTo(new ReplayReport.SkippedLines(1, "log:501"));
    assertThat(report.skipped()).isEqualTo(1);
    assertThat(replayLogs(RULE, longLine.repeat(500), logAtSeconds(0)).skipped()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"\r\n", "\r", "\n\n", "  \n\t"})
  void lineEndingsAndByteOrderMarkDoNotAffectTheReport(String lineEnding) throws Exception {
    assertThat(replayLogs(RULE, "\uFEFF" + logAtSeconds(0, 1, 2).strip().replace("\n", lineEnding)))
        .isEqualTo(replayLogs(RULE, logAtSeconds(0, 1, 2)));
  }

  @Test
  void oversizedLineCountsAsOneUnreadableLine() throws Exception {
    ReplayReport report =
        replayLogs(
            RULE, logAtSeconds(0) + "x".repeat(200_000) + logAtSeconds(1, 2) + "y".repeat(65_536));
    assertThat(report.requests()).isEqualTo(2);
    assertThat(report.unreadable()).isEqualTo(new ReplayReport.SkippedLines(2, "log:2"));
  }

  @Test
  void aMonthRenewsInItsTimeZone() throws Exception {
    // January ends 5 hours later in New York than in UTC.
    int renewalSecond = 31 * 86_400 + 5 * 3_600;
    ReplayReport report =
        replayLogs(
            "{name: r, inbound: /**, limit: {rate: 2/month, time-zone: America/New_York}}",
            logAtSeconds(6 * 3_600, 86_400, renewalSecond - 1, renewalSecond, renewalSecond + 1));

    assertThat(report.refused()).isEqualTo(1);
    assertThat(getEvaluatedRule(report, "r").limits())
        .containsExactly(new ReplayReport.LimitReport("2/month", 1, false, "3/month", "3/month"));
  }

  @Test
  void anOverrideEndsByTheTimeOfTheLog() throws Exception {
    String rule =
        "{name: r, inbound: /**, key: ip, limit: {rate: 1/day, overrides-by: path, overrides: {/: {rate: 9/day, until: 2027-01-01T00:01Z}}}}";

    assertThat(replayLogs(rule, logAtSeconds(0, 1, 59, 60, 61)).refused()).isEqualTo(2);
  }

  @Test
  void aPercentageSeparatesEnforcedFromShadowRefusals() throws Exception {
    StringBuilder log = new StringBuilder();
    for (int client = 0; client < 10; client++) {
      log.append(formatLine(0, "192.0.2." + client, "/", 200).repeat(2));
    }
    ReplayReport report =
        replayLogs("{name: r, inbound: /**, key: ip, limit: 1/h, mode: 50%}", log.toString());

    ReplayReport.EvaluatedRule rule = getEvaluatedRule(report, "r");
    assertThat(rule.mode()).isEqualTo("50%");
    assertThat(rule.refused())
        .isEqualTo(report.refused())
        .isBetween(1L, 9L)
        .isEqualTo(10 - rule.shadowRefused());
    assertThat(rule.mostRefused()).filteredOn(key -> !key.shadow()).hasSize((int) rule.refused());
  }

  @Test
  void delayedRequestDoesNotAdvanceTheClock() throws Exception {
    assertThat(
            replayLogs(
                    "{name: r, inbound: /**, limit: {rate: 1/s, algorithm: leaky-bucket, queue: 2}}",
                    logAtSeconds(0, 0, 0, 0, 0, 1))
                .refused())
        .isEqualTo(2);
  }

  @Test
  void shadowRuleReportsRefusalsOutsideTheTotal() throws Exception {
    ReplayReport report =
        replayLogs("{name: r, inbound: /**, limit: 1/h, mode: shadow}", logAtSeconds(0, 1, 2));
    assertThat(report.refused()).isZero();
    assertThat(getEvaluatedRule(report, "r").refused()).isEqualTo(2);
  }

  @Test
  void evictionOfKeysInUseIsNoted() throws Exception {
    String log = formatLine(0, "192.0.2.1", "/", 200) + formatLine(1, "192.0.2.2", "/", 200);
    ReplayReport report =
        Replay.replayLogs(
            EngineFixture.parseRules("max-keys: 1\nrules: [" + RULE + "]"),
            AccessLogFixture.openLogs(log),
            AccessLogFixture.NO_MAPPINGS,
            count -> {});
    assertThat(getEvaluatedRule(report, "r").notes())
        .containsExactly(
            "keys in use were evicted, so refusals may be undercounted: raise max-keys");
    assertThat(getEvaluatedRule(replayLogs(RULE, log), "r").notes()).isEmpty();
  }

  @Test
  void userStageIsDecidedAfterRequestStage() throws Exception {
    String log =
        logAtSeconds(0, 1).replace("- -", "- ann") + logAtSeconds(2, 3).replace("- -", "- bob");
    ReplayReport report =
        replayLogs(
            "{name: u, inbound: /**, key: user, limit: 1/h}, {name: r, inbound: /**, limit: 3/h}",
            log);
    assertThat(getEvaluatedRule(report, "u").mostRefused())
        .containsExactly(new ReplayReport.KeyReport("ann", 1, false));
    assertThat(getEvaluatedRule(report, "r").refused()).isEqualTo(1);
    assertThat(report.refused()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "inbound: /**, key: 'header:User-Agent', limit: 0/s | does not record header:user-agent",
        "inbound: /**, when: {host: a.test}, limit: 0/s | does not record host",
        "inbound: /**, concurrency: 1 | in flight",
        "inbound: /**, limit: 0/s, mode: off | is off",
        "outbound: a.test, limit: 0/s | only inbound"
      })
  void skipsARuleThatCannotBeEvaluatedFromTheLog(String rule, String reason) throws Exception {
    ReplayReport report = replayLogs("{name: r, " + rule + "}", logAtSeconds(0, 1));
    assertThat(((ReplayReport.SkippedRule) report.rules().get("r")).reason()).contains(reason);
    assertThat(report.refused()).isZero();
  }

  @Test
  void evaluatesAUserAgentKeyFromACombinedLog() throws Exception {
    String log =
        logAtSeconds(0, 1).replace("\n", " \"-\" \"bot\"\n")
            + logAtSeconds(2).replace("\n", " \"-\" \"person\"\n");
    assertThat(
            replayLogs("{name: r, inbound: /**, key: 'header:User-Agent', limit: 1/h}", log)
                .refused())
        .isEqualTo(1);
  }

  @Test
  void reportsCaveatsForDataThatTheLogLacks() throws Exception {
    ReplayReport report =
        replayLogs(
            "{name: r, inbound: /**, key: user, limit: 1/100ms, concurrency: 1}", logAtSeconds(0));
    assertThat(String.join("\n", getEvaluatedRule(report, "r").notes()))
        .contains("whole seconds", "no logged request has a user", "concurrency");
  }

  @Test
  void recommendsRatesForPercentilesOfKeys() throws Exception {
    String log =
        IntStream.range(0, 1000)
            .mapToObj(i ->
                formatLine(0, "10.0." + i / 256 + "." + i % 256, "/", 200)
                    .repeat(i < 1 ? 50 : i < 10 ? 7 : 2))
            .collect(Collectors.joining());
    ReplayReport.EvaluatedRule rule = getEvaluatedRule(replayLogs(RULE, log), "r");
    assertThat(rule.limits())
        .containsExactly(
            new ReplayReport.LimitReport("1/10s", 1000, /* sampled= */ false, "2/10s", "7/10s"));
    assertThat(rule.mostRefused())
        .hasSize(10)
        .startsWith(new ReplayReport.KeyReport("10.0.0.0", 49, false));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "algorithm: token-bucket",
        "burst: 12",
        "wait: 2s",
        "algorithm: leaky-bucket, queue: 12",
        "algorithm: fixed-window",
        "algorithm: sliding-log",
        "charge: 401",
        "algorithm: sliding-log, charge: 401",
        "cost: {/big: 2}",
        "algorithm: leaky-bucket, queue: 20, cost: {/big: 2}"
      })
  void recommendedRateIsTheLowestWithNoRefusals(String limitOptions) throws Exception {
    String rule = "{name: r, inbound: /**, limit: {rate: %s, " + limitOptions + "}}";
    for (int seed = 0; seed < 15; seed++) {
      String log = generateRandomLog(new Random(seed));
      String recommendedRate =
          getEvaluatedRule(replayLogs(rule.formatted("99/10s"), log), "r")
              .limits()
              .get(0)
              .rateFor99();
      String lowerRate = Long.parseLong(recommendedRate.replace("/10s", "")) - 1 + "/10s";
      assertThat(replayLogs(rule.formatted(recommendedRate), log).refused())
          .as(recommendedRate)
          .isZero();
      assertThat(replayLogs(rule.formatted(lowerRate), log).refused()).as(lowerRate).isPositive();
    }
  }

  @Test
  void noRateIsRecommendedWhenTheBurstIsTooSmall() throws Exception {
    ReplayReport report =
        replayLogs("{name: r, inbound: /**, limit: {rate: 9/s, burst: 2}}", logAtSeconds(0, 0, 0));
    assertThat(getEvaluatedRule(report, "r").limits().get(0).rateFor99()).isNull();
  }

  @Test
  void evictionKeepsTheMostRefusedKeysAndEstimatesTheKeyCount() throws Exception {
    RefusedKeyCounter refusedKeys = new RefusedKeyCounter();
    Rule rule = AccessLogFixture.parseRules(RULE).rules().get(0);
    Limit limit = rule.limits().get(0);
    RateRecommender recommender =
        new RateRecommender(limit, new OverrideResolver(rule, limit, TrustedProxies.NONE, () -> 0));
    LoggedRequest request = AccessLogFixture.createParser().parseLine(logAtSeconds(0).strip());
    for (int i = 0; i < 20_000; i++) {
      refusedKeys.recordRefusal(i % 100 == 0 ? "busy" : "key" + i);
      recommender.recordRequest("key" + i, request);
    }
    for (MemoryBounded keyStats : List.of(refusedKeys, recommender)) {
      long bytesBefore = keyStats.estimateHeapBytes();
      keyStats.evictHalf();
      assertThat(keyStats.estimateHeapBytes()).isLessThan(bytesBefore * 6 / 10);
    }
    assertThat(refusedKeys.getMostRefused(1)).containsExactly(new ItemCount<>("busy", 200L));
    assertThat(recommender.createReport().keys()).isBetween(19_000L, 21_000L);
  }

  private static String generateRandomLog(Random random) {
    StringBuilder log = new StringBuilder();
    for (int second = 0; second < 200; second += 1 + random.nextInt(3)) {
      for (int count = random.nextInt(6); count > 0; count--) {
        log.append(
            formatLine(
                second,
                "192.0.2.1",
                random.nextInt(4) == 0 ? "/big" : "/",
                random.nextBoolean() ? 401 : 200));
      }
    }
    return log.toString();
  }
}
