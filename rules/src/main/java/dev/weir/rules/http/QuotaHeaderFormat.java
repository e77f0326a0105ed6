package dev.weir.rules.http;

import dev.weir.rules.limit.LimitCheck;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.time.Clock;
import org.jspecify.annotations.Nullable;

/** Formats one limit's list items in the {@code RateLimit-Policy} and {@code RateLimit} headers. */
final class QuotaHeaderFormat {
  private static final long NO_RESET = -1;

  private final String quotedName;
  private final LimitParameters defaultParameters;
  private final String defaultPolicyItem;

  /**
   * The last item for a call that found its key's quota full, which is the same for all such calls.
   * Other items change too often to cache. A data race is harmless, as the value is immutable.
   */
  private @Nullable CachedHeaderValue cachedFullQuotaValue;

  private record CachedHeaderValue(long remainingPermits, long resetSeconds, String item) {}

  QuotaHeaderFormat(String limitName, LimitParameters defaultParameters) {
    quotedName = '"' + limitName + '"';
    this.defaultParameters = defaultParameters;
    defaultPolicyItem = buildPolicyItem(defaultParameters, defaultParameters.periodMicros());
  }

  @SuppressWarnings("ReferenceEquality") // a fast path; the other branch gives the same result
  String formatPolicy(LimitCheck check) {
    LimitParameters parameters = check.getParameters();
    long periodMicros = check.getLimiter().getCurrentPeriodMicros(parameters);
    return parameters == defaultParameters && periodMicros == parameters.periodMicros()
        ? defaultPolicyItem
        : buildPolicyItem(parameters, periodMicros);
  }

  String formatQuota(LimitCheck check) {
    long remainingPermits = check.getRemainingPermits();
    long resetSeconds =
        check.getResetDelayMicros() == LimitCheck.NEVER
            ? NO_RESET
            : toSecondsRoundedUp(check.getResetDelayMicros());
    CachedHeaderValue cached = cachedFullQuotaValue;
    if (cached != null
        && cached.remainingPermits() == remainingPermits
        && cached.resetSeconds() == resetSeconds) {
      return cached.item();
    }
    String item = buildQuotaItem(remainingPermits, resetSeconds);
    if (remainingPermits == defaultParameters.burst() - 1) {
      cachedFullQuotaValue = new CachedHeaderValue(remainingPermits, resetSeconds, item);
    }
    return item;
  }

  /** Rounds up, so that a client that waits for the returned time does not retry too early. */
  static long toSecondsRoundedUp(long durationMicros) {
    return (durationMicros + Clock.MICROS_PER_SECOND - 1) / Clock.MICROS_PER_SECOND;
  }

  /** Draft 12 renamed {@code r} and {@code t} to {@code a} and {@code w}. Clients follow both. */
  private String buildQuotaItem(long remainingPermits, long resetSeconds) {
    // Presized, because growing the buffer would cost as much as filling it.
    StringBuilder item =
        new StringBuilder(96).append(quotedName).append(";r=").append(remainingPermits);
    if (resetSeconds != NO_RESET) {
      item.append(";t=").append(resetSeconds);
    }
    item.append(";a=").append(remainingPermits);
    return (resetSeconds == NO_RESET ? item : item.append(";w=").append(resetSeconds)).toString();
  }

  private String buildPolicyItem(LimitParameters parameters, long periodMicros) {
    String window =
        periodMicros % Clock.MICROS_PER_SECOND == 0
            ? ";w=" + periodMicros / Clock.MICROS_PER_SECOND
            : "";
    return quotedName + ";q=" + parameters.count() + window;
  }
}
