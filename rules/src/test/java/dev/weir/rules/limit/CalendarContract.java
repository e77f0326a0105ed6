package dev.weir.rules.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import dev.weir.rules.time.Clock;
import dev.weir.rules.time.ManualClock;
import java.time.Duration;
import java.time.OffsetDateTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When calendar windows renew, whether a limit is local or shared. */
public abstract class CalendarContract {
  protected final ManualClock clock = new ManualClock(EngineFixture.START_MICROS);

  /** Returns a new simulated process. All processes of one test share the store, if any. */
  protected abstract EngineFixture newProcess();

  protected static long toMicros(String time) {
    return OffsetDateTime.parse(time).toEpochSecond() * Clock.MICROS_PER_SECOND;
  }

  @ParameterizedTest
  @CsvSource({
    "month, , 2027-02-01T00:00Z, 28, 0",
    "month, , 2028-02-01T00:00Z, 29, 0",
    "month, , 2027-04-01T00:00Z, 30, 0",
    "month, , 2027-12-01T00:00Z, 31, 0",
    "month, Europe/Berlin, 2027-03-01T00:00+01:00, 31, -60",
    "month, Europe/Berlin, 2027-10-01T00:00+02:00, 31, 60",
    "week, , 2027-01-04T00:00Z, 7, 0",
    "week, America/New_York, 2027-03-08T00:00-05:00, 7, -60",
    "week, America/New_York, 2027-11-01T00:00-04:00, 7, 60",
    "day, Europe/Berlin, 2027-03-28T00:00+01:00, 1, -60",
    "day, Europe/Berlin, 2027-10-31T00:00+02:00, 1, 60",
    "day, Asia/Kathmandu, 2027-06-01T00:00+05:45, 1, 0",
    "day, Australia/Lord_Howe, 2027-04-04T00:00+11:00, 1, 30",
    // This day has no midnight.
    "day, America/Havana, 2027-03-14T01:00-04:00, 1, -60",
    "day, , 2027-01-05T00:00Z, 1, 0",
    "7d, , 2027-01-07T00:00Z, 7, 0",
    "30d, , 2027-02-01T00:00Z, 30, 0"
  })
  void aWindowLastsFromOneRenewalToTheNext(
      String period, String zone, String start, int days, int extraMinutes) {
    EngineFixture process =
        newProcess()
            .withLimit("{rate: 3/" + period + (zone == null ? "" : ", time-zone: " + zone) + "}");
    Duration length = Duration.ofDays(days).plusMinutes(extraMinutes);
    long startMicros = toMicros(start);
    long endMicros = startMicros + Clock.toMicros(length);
    clock.advanceTo(startMicros - 1);
    assertThat(process.countAdmitted(4)).isEqualTo(3);

    clock.advanceTo(startMicros);
    assertThat(process.sendRequest().headers())
        .containsEntry("RateLimit-Policy", "\"api\";q=3;w=" + length.toSeconds())
        .containsEntry("RateLimit", "\"api\";r=2;t=%1$d;a=2;w=%1$d".formatted(length.toSeconds()));
    clock.advance(length.dividedBy(2));
    assertThat(process.countAdmitted(4)).isEqualTo(2);
    clock.advanceTo(endMicros - 1);
    assertThat(process.sendRequest().retryAfterMicros()).isEqualTo(1);
    clock.advanceTo(endMicros);
    assertThat(process.countAdmitted(4)).isEqualTo(3);
  }

  @Test
  void aBusyKeyGetsExactlyItsQuotaOnEachSideOfARenewal() {
    EngineFixture process = newProcess().withLimit("{rate: 2000/month, time-zone: Europe/Berlin}");
    clock.advanceTo(toMicros("2027-02-01T00:00+01:00") - 1_000);
    assertThat(process.countAdmitted(500)).isEqualTo(500);
    clock.advance(Duration.ofMillis(1));

    assertThat(process.countAdmitted(2100)).isEqualTo(2000);
  }

  @Test
  void aKeyThatWasIdleForMonthsHasItsWholeQuota() {
    EngineFixture process = newProcess().withLimit("3/month");
    process.countAdmitted(3);
    clock.advanceTo(toMicros("2027-08-01T00:00Z"));

    assertThat(process.countAdmitted(4)).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({
    "3/30d, 3/month",
    "3/week, 3/7d",
    "3/7d, 3/week",
    "3/day, '{rate: 3/day, time-zone: Asia/Tokyo}'"
  })
  void aReloadToAnotherAlignmentKeepsTheCount(String before, String after) {
    EngineFixture process = newProcess().withLimit(before);
    process.countAdmitted(2);
    clock.advance(Duration.ofHours(1));

    assertThat(process.withLimit(after).countAdmitted(4)).isEqualTo(1);
  }

  @Test
  void aBanOutlastsARenewalAndEndsOnTime() {
    EngineFixture process = newProcess().withRule("key: ip, limit: {rate: 1/week, ban: 2h}");
    clock.advanceTo(toMicros("2027-01-10T23:00Z"));
    process.countAdmitted(2);

    clock.advanceTo(toMicros("2027-01-11T00:30Z"));
    assertThat(process.sendRequest().getRetryAfterSeconds()).isEqualTo(1800);
    clock.advanceTo(toMicros("2027-01-11T01:00Z"));
    assertThat(process.countAdmitted(1)).isEqualTo(1);
  }

  @Test
  void aCallThatIsNotChargedReturnsItsPermit() {
    EngineFixture process = newProcess().withLimit("{rate: 1/week, charge: 401}");
    Admission admission = process.admit(FakeRequest.of("/"));
    assertThat(process.countAdmitted(1)).isZero();
    admission.complete(CallOutcome.responded(200, null));
    clock.advance(Duration.ofSeconds(1));

    assertThat(process.sendRequest(FakeRequest.of("/"), 401).status()).isEqualTo(401);
    assertThat(process.countAdmitted(1)).isZero();
  }
}
