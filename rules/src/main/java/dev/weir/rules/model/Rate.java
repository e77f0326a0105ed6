package dev.weir.rules.model;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * A rate of {@code count} permits per {@code period}.
 *
 * @param calendar true for a week or a month, whose {@code period} is {@link #WEEK} or {@link
 *     #MONTH}
 */
public record Rate(long count, Duration period, boolean calendar) {
  public static final Duration WEEK = Duration.ofDays(7);

  /** The nominal length of a month. Redis names a limit's record by it, so it must not change. */
  public static final Duration MONTH = Duration.ofDays(30);

  public Rate(long count, Duration period) {
    this(count, period, /* calendar= */ false);
  }

  public Rate withCount(long newCount) {
    return new Rate(newCount, period, calendar);
  }

  public boolean isMonthly() {
    return calendar && period.equals(MONTH);
  }

  /** Returns null unless the period is one day, week or month. */
  public @Nullable ChronoUnit findCalendarUnit() {
    if (calendar) {
      return isMonthly() ? ChronoUnit.MONTHS : ChronoUnit.WEEKS;
    }
    return period.equals(Duration.ofDays(1)) ? ChronoUnit.DAYS : null;
  }

  /**
   * Returns the period in the rules file's syntax, such as {@code 15min}, {@code 1d} or {@code
   * week}.
   */
  public String formatPeriod() {
    if (calendar) {
      return isMonthly() ? "month" : "week";
    }
    return DurationFormat.format(period);
  }

  /** Returns true if this rate admits fewer permits than {@code other} in the same time. */
  public boolean isLowerThan(Rate other) {
    return (double) count * other.period.toMillis() < (double) other.count * period.toMillis();
  }

  @Override
  public String toString() {
    return count + "/" + formatPeriod().replaceFirst("^1(?=[a-z])", "");
  }
}
