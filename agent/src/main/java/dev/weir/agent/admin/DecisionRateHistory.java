package dev.weir.agent.admin;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.admin.StatusDocument.OutcomesJson;
import dev.weir.agent.admin.StatusDocument.PointJson;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.RuleCounters;
import dev.weir.rules.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Each rule's decisions per second over the last five minutes, so that the dashboard's charts are
 * filled as soon as it opens.
 */
final class DecisionRateHistory {
  static final int SAMPLE_INTERVAL_SECONDS = 2;
  private static final int MAX_SAMPLES = 150;
  private static final OutcomeSeries EMPTY_SERIES = new OutcomeSeries();

  private final Engine engine;
  private final Clock clock;

  @GuardedBy("this")
  private final Map<RuleCounters, OutcomeSeries> seriesByRule = new WeakHashMap<>();

  @GuardedBy("this")
  private final long[] sampleTimesMicros = new long[MAX_SAMPLES];

  @GuardedBy("this")
  private long sampleCount;

  @GuardedBy("this")
  private long lastSampleMicros;

  DecisionRateHistory(Engine engine, Clock clock) {
    this.engine = engine;
    this.clock = clock;
    lastSampleMicros = clock.nowMicros();
    // An infinite interval gives rates of 0, so that earlier decisions appear in no sample.
    recordRates(Double.POSITIVE_INFINITY, lastSampleMicros);
  }

  synchronized void recordSample() {
    long nowMicros = clock.nowMicros();
    recordRates(
        Math.max(1, nowMicros - lastSampleMicros) / (double) Clock.MICROS_PER_SECOND, nowMicros);
    sampleTimesMicros[toRingIndex(sampleCount++)] = nowMicros;
    lastSampleMicros = nowMicros;
  }

  synchronized OutcomesJson<Double> getLatestRates(ActiveRule rule) {
    return getSeries(rule).getRates(toRingIndex(sampleCount - 1));
  }

  /** Returns the time of the sample that saw the last refusal, or null if none has seen one. */
  synchronized @Nullable Long findLastRefusalMillis(ActiveRule rule, boolean shadow) {
    OutcomeSeries series = getSeries(rule);
    Long timeMicros = (shadow ? series.shadowRefused : series.refused).lastIncreaseMicros;
    return timeMicros == null ? null : StatusDocument.toEpochMillis(clock, timeMicros);
  }

  /** Returns the retained samples, oldest first. */
  synchronized List<PointJson> getPoints(ActiveRule rule) {
    OutcomeSeries series = getSeries(rule);
    List<PointJson> points = new ArrayList<>();
    for (long sample = Math.max(0, sampleCount - MAX_SAMPLES); sample < sampleCount; sample++) {
      int index = toRingIndex(sample);
      long epochMillis = StatusDocument.toEpochMillis(clock, sampleTimesMicros[index]);
      points.add(new PointJson(epochMillis, series.getRates(index)));
    }
    return points;
  }

  @GuardedBy("this")
  private OutcomeSeries getSeries(ActiveRule rule) {
    return seriesByRule.getOrDefault(rule.getCounters(), EMPTY_SERIES);
  }

  @GuardedBy("this")
  private void recordRates(double intervalSeconds, long nowMicros) {
    for (ActiveRule rule : engine.getRules()) {
      if (rule.getCounters().getMatchedCount() > 0) {
        seriesByRule
            .computeIfAbsent(rule.getCounters(), unused -> new OutcomeSeries())
            .recordRates(rule.getCounters(), toRingIndex(sampleCount), intervalSeconds, nowMicros);
      }
    }
  }

  private static int toRingIndex(long sampleNumber) {
    return Math.floorMod(sampleNumber, MAX_SAMPLES);
  }

  /** One counter's rates, in a ring buffer that is allocated when the counter first changes. */
  private static final class RateSeries {
    private float[] rates = {};
    private long previousCount;
    private @Nullable Long lastIncreaseMicros;

    void recordRate(long count, int index, double intervalSeconds, long nowMicros) {
      if (count != previousCount && Double.isFinite(intervalSeconds)) {
        lastIncreaseMicros = nowMicros;
      }
      if (count != previousCount && rates.length == 0) {
        rates = new float[MAX_SAMPLES];
      }
      if (rates.length > 0) {
        rates[index] = (float) ((count - previousCount) / intervalSeconds);
      }
      previousCount = count;
    }

    /** Rounds to one decimal. */
    double getRate(int index) {
      return rates.length == 0 ? 0 : Math.round(rates[index] * 10.0) / 10.0;
    }
  }

  private record OutcomeSeries(RateSeries allowed, RateSeries refused, RateSeries shadowRefused) {
    OutcomeSeries() {
      this(new RateSeries(), new RateSeries(), new RateSeries());
    }

    void recordRates(RuleCounters counters, int index, double intervalSeconds, long nowMicros) {
      allowed.recordRate(counters.getAllowedCount(), index, intervalSeconds, nowMicros);
      refused.recordRate(counters.getRefusedCount(), index, intervalSeconds, nowMicros);
      shadowRefused.recordRate(counters.getShadowRefusedCount(), index, intervalSeconds, nowMicros);
    }

    OutcomesJson<Double> getRates(int index) {
      return new OutcomesJson<>(
          allowed.getRate(index), refused.getRate(index), shadowRefused.getRate(index));
    }
  }
}
