package dev.weir.rules.limit.state;

import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rate;
import dev.weir.rules.time.Clock;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The days, weeks or months of one time zone, as the windows of a fixed-window limit. All times are
 * since the epoch. Thread-safe.
 */
public final class CalendarWindows {
  /** One window, with the far boundaries of its neighbors. An end is exclusive. */
  public record Window(
      long previousStartMicros, long startMicros, long endMicros, long nextEndMicros) {}

  private final ChronoUnit unit;
  private final ZoneId zone;

  /** The last result. A data race is harmless, as the value is immutable. */
  private Window cachedWindow = new Window(0, 0, 0, 0);

  private CalendarWindows(ChronoUnit unit, ZoneId zone) {
    this.unit = unit;
    this.zone = zone;
  }

  /**
   * Returns null unless {@code limit} at {@code rate} has windows that the epoch does not align.
   */
  static @Nullable CalendarWindows find(Limit limit, Rate rate) {
    ChronoUnit unit = limit.algorithm() == Algorithm.FIXED_WINDOW ? rate.findCalendarUnit() : null;
    if (unit == null || (unit == ChronoUnit.DAYS && limit.timeZone() == null)) {
      return null;
    }
    return new CalendarWindows(unit, Objects.requireNonNullElse(limit.timeZone(), ZoneOffset.UTC));
  }

  /** Returns the window that contains {@code epochMicros}. */
  public Window getWindowAt(long epochMicros) {
    Window window = cachedWindow;
    if (epochMicros < window.startMicros() || epochMicros >= window.endMicros()) {
      window = computeWindow(epochMicros);
      cachedWindow = window;
    }
    return window;
  }

  private Window computeWindow(long epochMicros) {
    LocalDate date = LocalDate.ofInstant(Instant.EPOCH.plus(epochMicros, ChronoUnit.MICROS), zone);
    LocalDate firstDate =
        switch (unit) {
          case MONTHS -> date.withDayOfMonth(1);
          case WEEKS -> date.with(DayOfWeek.MONDAY);
          default -> date;
        };
    // A zone that sets its clocks back across midnight repeats a date whose window has ended.
    if (computeBoundaryMicros(firstDate, 1) <= epochMicros) {
      firstDate = firstDate.plus(1, unit);
    }
    return new Window(
        computeBoundaryMicros(firstDate, -1),
        computeBoundaryMicros(firstDate, 0),
        computeBoundaryMicros(firstDate, 1),
        computeBoundaryMicros(firstDate, 2));
  }

  private long computeBoundaryMicros(LocalDate firstDate, int windowOffset) {
    return firstDate.plus(windowOffset, unit).atStartOfDay(zone).toEpochSecond()
        * Clock.MICROS_PER_SECOND;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CalendarWindows windows
        && unit == windows.unit
        && zone.equals(windows.zone);
  }

  @Override
  public int hashCode() {
    return 31 * unit.hashCode() + zone.hashCode();
  }
}
