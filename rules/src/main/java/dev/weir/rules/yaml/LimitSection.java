package dev.weir.rules.yaml;

import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.DurationFormat;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one limit of a rule, which is a rate or a mapping. */
final class LimitSection {
  static final String NO_REDIS_REASON = "without a `redis` section; add one, or remove this key";

  private static final int MAX_SLIDING_LOG_COUNT = 100_000;

  /** Keeps a bucket's refill deadline, in microseconds, exactly representable as a double. */
  private static final Duration MAX_REFILL_TIME = Duration.ofDays(36_500);

  /**
   * The properties of the enclosing rule that a limit depends on.
   *
   * @param keySourceCount the number of items under {@code key}, including invalid ones
   */
  record RuleContext(
      String name,
      boolean hasMultipleLimits,
      RuleScope scope,
      List<Source> key,
      int keySourceCount,
      boolean hasRedis,
      TrustedProxies proxies) {}

  private final MappingReader fields;
  private final RuleContext rule;

  private LimitSection(MappingReader fields, RuleContext rule) {
    this.fields = fields;
    this.rule = rule;
  }

  /** Returns null if the limit's rate is missing or invalid. */
  static @Nullable Limit read(ValueReader value, RuleContext rule) {
    if (value.isMapping()) {
      MappingReader fields = new MappingReader(value, SectionKeys.LIMIT);
      return new LimitSection(fields, rule).readLimit(fields.getRequiredValue("rate", "100/s"));
    }
    MappingReader emptyMapping =
        new MappingReader(value.createChild("", null, value.getPosition()), SectionKeys.LIMIT);
    return new LimitSection(emptyMapping, rule).readLimit(value);
  }

  private @Nullable Limit readLimit(ValueReader rateValue) {
    int errorCountBefore = rateValue.getErrors().getReportCount();
    Rate parsedRate = rateValue.parseScalar(NumberSyntax::parseRate);
    Rate rate = parsedRate != null ? parsedRate : new Rate(1, Duration.ofSeconds(1));
    Limit limit = buildLimit(rate, readAlgorithm(rate));
    if (parsedRate == null) {
      return null;
    }
    if (rateValue.getErrors().getReportCount() == errorCountBefore) {
      validateCapacities(limit, rateValue);
      validateCalendar(limit, rateValue);
    }
    return limit;
  }

  private Limit buildLimit(Rate rate, Algorithm algorithm) {
    OverridesSection overrides = OverridesSection.read(fields, rule);
    long burst = fields.getValue("burst").parseScalar(NumberSyntax::parsePermits, rate.count());
    return new Limit(
        rule.hasMultipleLimits ? rule.name + "-" + formatNameSuffix(rate) : rule.name,
        rate,
        algorithm,
        rate.count() == 0 ? 0 : burst,
        fields.getValue("wait").parseScalar(NumberSyntax::parseDurationOrZero, Duration.ZERO),
        fields.getValue("queue").parseScalar(NumberSyntax::parseCallCountOrZero, 0),
        fields.getValue("time-zone").parseScalar(LimitSection::parseTimeZone),
        overrides.overrides(),
        overrides.source(),
        CostSection.read(fields.getValue("cost"), rule.scope),
        ChargeSection.read(fields.getValue("charge"), rule.scope),
        readBanDuration(),
        readShared(),
        fields.getValue("namespace").parseScalar(NameSyntax::parseNamespace));
  }

  /** A week's limit is named {@code 7d}, since clients read the name in quota headers. */
  private static String formatNameSuffix(Rate rate) {
    return rate.isMonthly() ? rate.formatPeriod() : DurationFormat.format(rate.period());
  }

  private static ZoneId parseTimeZone(String text) {
    try {
      return ZoneId.of(text.strip());
    } catch (DateTimeException e) {
      throw new InvalidValueException(
          "must be an IANA time zone that this JVM knows, such as Europe/Berlin or UTC");
    }
  }

  private void validateCalendar(Limit limit, ValueReader rateValue) {
    boolean hasWindows = limit.algorithm() == Algorithm.FIXED_WINDOW;
    boolean hasMonth = false;
    boolean hasCalendarUnit = false;
    for (Rate rate : limit.listRates()) {
      hasMonth |= rate.isMonthly();
      hasCalendarUnit |= rate.findCalendarUnit() != null;
    }
    ValueReader timeZone = fields.getValue("time-zone");
    if (hasMonth && !hasWindows) {
      (limit.rate().isMonthly() ? rateValue : fields.getValue("overrides"))
          .reportError(
              "cannot be per month on a "
                  + limit.algorithm()
                  + "; write 30d, or set `algorithm: fixed-window`");
    } else if (!hasCalendarUnit) {
      timeZone.reportNoEffect("without a rate per day, week or month; remove it");
    } else if (!hasWindows) {
      timeZone.reportNoEffect(
          "on a " + limit.algorithm() + "; remove it, or set `algorithm: fixed-window`");
    }
  }

  private Algorithm readAlgorithm(Rate rate) {
    boolean isLongTermQuota =
        rate.period().toDays() >= 1 && !fields.hasKey("burst") && !fields.hasKey("wait");
    Algorithm algorithm = isLongTermQuota ? Algorithm.FIXED_WINDOW : Algorithm.TOKEN_BUCKET;
    if (fields.hasKey("algorithm")) {
      Algorithm explicitAlgorithm =
          fields
              .getValue("algorithm")
              .parseScalar(text -> KeywordParser.parseEnum(text, Algorithm.values()));
      if (explicitAlgorithm == null) {
        return algorithm;
      }
      algorithm = explicitAlgorithm;
    }
    validateAlgorithmKeys(algorithm);
    return algorithm;
  }

  private void validateAlgorithmKeys(Algorithm algorithm) {
    validateAlgorithmKey(Algorithm.TOKEN_BUCKET, "burst", algorithm);
    validateAlgorithmKey(Algorithm.TOKEN_BUCKET, "wait", algorithm);
    validateAlgorithmKey(Algorithm.LEAKY_BUCKET, "queue", algorithm);
    if (algorithm == Algorithm.LEAKY_BUCKET) {
      fields.getRequiredValue("queue", "10");
    }
  }

  private void validateAlgorithmKey(Algorithm requiredAlgorithm, String key, Algorithm algorithm) {
    if (algorithm != requiredAlgorithm && fields.hasKey(key)) {
      fields
          .getValue(key)
          .reportNoEffect(
              "on a " + algorithm + "; remove it, or set `algorithm: " + requiredAlgorithm + "`");
    }
  }

  private @Nullable Duration readBanDuration() {
    if (fields.hasKey("ban") && rule.keySourceCount == 0) {
      fields
          .getValue("ban")
          .reportError(
              "requires the rule to have a `key`, such as `key: ip`, to identify the client to ban");
    }
    return fields.getValue("ban").parseScalar(NumberSyntax::parseDuration);
  }

  private boolean readShared() {
    Boolean shared = fields.getValue("shared").parseScalar(KeywordParser::parseBoolean);
    if (!rule.hasRedis) {
      fields.getValue("namespace").reportNoEffect(NO_REDIS_REASON);
      if (shared != null && shared) {
        fields.getValue("shared").reportNoEffect(NO_REDIS_REASON);
      }
    } else if (shared != null && !shared) {
      fields.getValue("namespace").reportNoEffect("with `shared: false`; remove one");
    }
    return shared == null || shared;
  }

  private void validateCapacities(Limit limit, ValueReader rateValue) {
    long maxCost = limit.costs().stream().mapToLong(Limit.Cost::permits).max().orElse(1);
    validateCapacity(limit, limit.rate(), maxCost, rateValue);
    long maxBurst = limit.burst();
    List<Rate> rates = limit.listRates();
    for (Rate override : rates.subList(1, rates.size())) {
      validateCapacity(limit, override, maxCost, fields.getValue("overrides"));
      maxBurst = Math.max(maxBurst, limit.computeBurstFor(override));
    }
    if (limit.algorithm() != Algorithm.LEAKY_BUCKET && maxBurst > 0 && maxCost > maxBurst) {
      fields
          .getValue("cost")
          .reportError(
              "of %d permits exceeds the limit's capacity of %d, so such a call is always refused; lower `cost`, or raise the limit"
                  .formatted(maxCost, maxBurst));
    }
  }

  private static void validateCapacity(Limit limit, Rate rate, long maxCost, ValueReader value) {
    double permits =
        limit.algorithm() == Algorithm.LEAKY_BUCKET
            ? (limit.queueSize() + 1.0) * maxCost
            : limit.computeBurstFor(rate);
    if (limit.algorithm() == Algorithm.SLIDING_LOG && rate.count() > MAX_SLIDING_LOG_COUNT) {
      value.reportError(
          "is above "
              + MAX_SLIDING_LOG_COUNT
              + ", the maximum count for a sliding-log; use another algorithm");
    } else if (permits > NumberSyntax.MAX_COUNT) {
      value.reportError(
          "results in a bucket of more than " + NumberSyntax.MAX_COUNT + " permits; lower it");
    } else if (rate.count() > 0
        && permits / rate.count() * rate.period().toMillis() > MAX_REFILL_TIME.toMillis()) {
      value.reportError(
          "would take over 100 years to refill `burst` or drain `queue`; lower `burst` or `queue`");
    }
  }
}
