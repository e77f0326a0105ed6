package dev.weir.rules.limit.escrow;

import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.Algorithm;
import dev.weir.rules.time.Clock;

/**
 * The token bucket that one process owns of each key. All shares together have half of the rate,
 * but only about an eighth of the burst: a used share refills more slowly than the whole bucket
 * would, so deeper shares would leave more missing from a later burst.
 */
public record ShareSize(double permitsPerMicro, double burst) {
  static final long MAX_REFILL_MICROS = 60 * Clock.MICROS_PER_SECOND;

  /** Returns the share of one of {@code holderCount} processes. */
  public static ShareSize of(LimitParameters parameters, int holderCount) {
    double fraction = computeRateFraction(holderCount);
    double maxBurst = fraction * parameters.burst();
    return new ShareSize(
        fraction * parameters.count() / parameters.periodMicros(),
        Math.min(maxBurst, maxBurst / 4 + 1));
  }

  /** Returns the fraction of the rate that one of {@code holderCount} processes has. */
  public static double computeRateFraction(int holderCount) {
    return 0.5 / holderCount;
  }

  /**
   * Returns true if a key with {@code parameters} has shares, given few enough processes. A key
   * whose rate varies has none, because a share cannot know what it has used at another rate.
   */
  static boolean isApplicable(LimitParameters parameters) {
    return parameters.algorithm() == Algorithm.TOKEN_BUCKET
        && !parameters.rateVaries()
        && parameters.banMicros() == 0
        && parameters.maxWaitMicros() == 0
        && parameters.burst() >= 2
        && (double) parameters.count() * Clock.MICROS_PER_SECOND >= parameters.periodMicros()
        && parameters.getBurstRefillMicros() <= MAX_REFILL_MICROS;
  }

  /** Returns the time in which an empty share refills. It grows with the number of holders. */
  long getRefillMicros() {
    return (long) Math.ceil(burst / permitsPerMicro);
  }
}
