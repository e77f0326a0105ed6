package dev.weir.agent.stats;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Selects every event in the first batch after a reset. After each batch the sampling probability
 * halves and the weight of a sample doubles, so at a high rate nearly every caller only draws a
 * random number. The sum of the weights estimates the number of events. Thread-safe.
 */
public final class BackoffSampler {
  private static final int MAX_WEIGHT = 1 << 24;

  private final int samplesPerBatch;
  private final AtomicInteger sampleCount = new AtomicInteger();

  /** A power of two: one event in this many is sampled. */
  private volatile int weight = 1;

  public BackoffSampler(int samplesPerBatch) {
    this.samplesPerBatch = samplesPerBatch;
  }

  /** Returns the number of events that this one represents, or 0 if it is not sampled. */
  public int drawWeight() {
    int currentWeight = weight;
    if ((ThreadLocalRandom.current().nextInt() & (currentWeight - 1)) != 0) {
      return 0;
    }
    if (sampleCount.incrementAndGet() % samplesPerBatch == 0) {
      weight = Math.min(currentWeight * 2, MAX_WEIGHT);
    }
    return currentWeight;
  }

  /** Starts again with the first batch. Called once a second. */
  public void reset() {
    sampleCount.set(0);
    weight = 1;
  }
}
