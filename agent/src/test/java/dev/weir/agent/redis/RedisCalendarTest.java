package dev.weir.agent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.agent.redis.client.LuaScript;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.limit.CalendarContract;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisCalendarTest extends CalendarContract {
  @RegisterExtension static final RedisStoreBackend REDIS = new RedisStoreBackend();

  private static final LuaScript LEGACY_CALL =
      LuaScript.load(RedisCalendarTest.class, "epoch-window-call.lua");

  private long redisClockOffsetMicros;

  @BeforeEach
  void resetRedis() {
    REDIS.reset(() -> clock.nowMicros() + redisClockOffsetMicros);
  }

  @Override
  protected EngineFixture newProcess() {
    return new EngineFixture(clock, REDIS);
  }

  @Test
  void aLeaseEndsAtTheRenewalAndLeavesTheNextMonthWhole() {
    String limit = "{rate: 2000/month, time-zone: America/New_York}";
    EngineFixture leasing = newProcess().withLimit(limit);
    clock.advanceTo(toMicros("2027-04-01T00:00-04:00") - 1_000);
    assertThat(leasing.countAdmitted(40)).isEqualTo(40);
    int requestCount = leasing.store.requestCount;
    assertThat(requestCount).isLessThan(20);
    clock.advance(Duration.ofMillis(1));

    assertThat(newProcess().withLimit(limit).countAdmitted(2100)).isEqualTo(2000);
    assertThat(leasing.countAdmitted(5)).isZero();
  }

  @Test
  void theClockOfRedisDecides() {
    redisClockOffsetMicros = Clock.toMicros(Duration.ofDays(29));
    EngineFixture process = newProcess().withLimit("1/month");
    process.sendRequest();

    assertThat(process.sendRequest().getRetryAfterSeconds()).isEqualTo(86_400);
  }

  @Test
  void aKeyExpiresJustAfterItsWindow() {
    newProcess().withLimit("1/month").sendRequest();

    String key = REDIS.getServer().findKeys("weir:1:test:api:*").getFirst();
    assertThat(Long.parseLong(REDIS.getServer().execute("TTL", key).toString().strip()))
        .isBetween(30 * 86_400L - 600, 30 * 86_400L + 5);
  }

  @Test
  void bothVersionsShareAWeeksCountAndRenewItOnMonday() {
    EngineFixture process = newProcess().withLimit("10/week");
    clock.advanceTo(toMicros("2027-01-05T12:00Z"));
    assertThat(countLegacyAdmitted(process, 4)).isEqualTo(4);
    assertThat(process.sendRequest().getRemaining()).isEqualTo(5);

    clock.advanceTo(toMicros("2027-01-08T12:00Z"));
    assertThat(countLegacyAdmitted(process, 3)).isEqualTo(3);
    assertThat(process.countAdmitted(5)).isEqualTo(2);
    clock.advanceTo(toMicros("2027-01-11T00:00Z") - 1);
    assertThat(countLegacyAdmitted(process, 1)).isZero();

    clock.advanceTo(toMicros("2027-01-11T00:00Z"));
    assertThat(countLegacyAdmitted(process, 6)).isEqualTo(6);
    assertThat(process.countAdmitted(9)).isEqualTo(4);
  }

  @Test
  void aWeekThatTheOldVersionExhaustedIsNotRenewedOnThursday() {
    EngineFixture process = newProcess().withLimit("3/week");
    clock.advanceTo(toMicros("2027-01-05T12:00Z"));
    countLegacyAdmitted(process, 3);
    assertThat(process.countAdmitted(1)).isZero();
    clock.advanceTo(toMicros("2027-01-07T12:00Z"));

    assertThat(countLegacyAdmitted(process, 1)).isZero();
    assertThat(process.countAdmitted(1)).isZero();
  }

  @Test
  void theOldVersionDoesNotRenewALongMonthAfterItsFirstDay() {
    EngineFixture process = newProcess().withLimit("3/month");
    clock.advanceTo(toMicros("2027-03-01T01:00Z"));
    process.countAdmitted(2);
    clock.advanceTo(toMicros("2027-03-20T00:00Z"));

    assertThat(countLegacyAdmitted(process, 3)).isEqualTo(1);
    assertThat(process.countAdmitted(1)).isZero();
  }

  /** Sends calls as a 0.1.0 process would that has the count and period of {@code process}. */
  private static long countLegacyAdmitted(EngineFixture process, int callCount) {
    Rule rule = process.engine.getRuleFile().rules().getFirst();
    var limit = rule.limits().getFirst();
    List<byte[]> arguments =
        List.of(
            Long.toString(limit.rate().count()).getBytes(UTF_8),
            Long.toString(Clock.toMicros(limit.rate().period())).getBytes(UTF_8));
    long admittedCount = 0;
    for (int i = 0; i < callCount; i++) {
      admittedCount +=
          (Long)
              REDIS
                  .getClient()
                  .runScript(LEGACY_CALL, List.of(REDIS.getAddress(rule, limit, "")), arguments)
                  .join()
                  .getFirst();
    }
    return admittedCount;
  }
}
