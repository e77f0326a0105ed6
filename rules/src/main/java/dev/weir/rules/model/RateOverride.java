package dev.weir.rules.model;

import java.time.Instant;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a limit's {@code overrides}.
 *
 * @param rate null for {@code unlimited}
 * @param until from this time the limit's own rate applies; null if the override has no end
 */
public record RateOverride(@Nullable Rate rate, @Nullable Instant until) {

  /** Reads {@code epochMicros}, the current time, only if the override has an end. */
  public boolean isExpired(LongSupplier epochMicros) {
    return until != null && epochMicros.getAsLong() >= until.toEpochMilli() * 1_000;
  }
}
