package dev.weir.agent.log;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.log.RefusalStats.RefusedKeyCount;
import dev.weir.agent.stats.BackoffSampler;
import dev.weir.agent.stats.TopKTracker;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.collection.Fingerprint;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.model.Rule;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Samples one rule's refusals into a {@link TopKTracker} of keys. It stores a key's fingerprint and
 * display form, never its raw value.
 *
 * <p>Once the {@link BackoffSampler} skips refusals, a caller drops its sample instead of waiting
 * for the lock.
 */
final class RefusedKeySampler {
  static final int MAX_KEYS = 32;
  static final int IDLE_TIMEOUT_SECONDS = 300;
  private static final int SAMPLES_PER_BATCH = 256;

  /** Accessed under the sampler's lock, except for the final fields. */
  private static final class TrackedKey {
    private final String displayKey;
    private final boolean shadow;
    private int idleSeconds;

    TrackedKey(String displayKey, boolean shadow) {
      this.shadow = shadow;
      this.displayKey = displayKey;
    }

    void recordRefusal() {
      idleSeconds = 0;
    }

    int incrementIdleSeconds() {
      return ++idleSeconds;
    }
  }

  private final ReentrantLock lock = new ReentrantLock();
  private final TopKTracker<TrackedKey> keys = TopKTracker.withSpaceSaving(MAX_KEYS);
  private final BackoffSampler sampler = new BackoffSampler(SAMPLES_PER_BATCH);
  private final Rule firstVersion;
  private volatile Refusal.Reason latestReason;

  RefusedKeySampler(Refusal.Reason firstReason, Rule firstVersion) {
    this.firstVersion = firstVersion;
    latestReason = firstReason;
  }

  void recordRefusal(ActiveRule rule, Refusal.Reason reason, String key) {
    int weight = sampler.drawWeight();
    if (weight == 1) {
      lock.lock();
    } else if (weight == 0 || !lock.tryLock()) {
      return;
    }
    try {
      latestReason = reason;
      if (!key.isEmpty()) {
        countKey(rule, key, weight);
      }
    } finally {
      lock.unlock();
    }
  }

  /** Returns false if a reload has changed the keys, their display form, or the rule's mode. */
  boolean isCurrentFor(ActiveRule activeRule) {
    Rule rule = activeRule.getRule();
    return rule.showKeys() == firstVersion.showKeys()
        && rule.mode() == firstVersion.mode()
        && rule.enforcedPercent() == firstVersion.enforcedPercent()
        && hasSameKey(rule);
  }

  /** Runs for each refusal, so it uses no iterator. */
  private boolean hasSameKey(Rule rule) {
    boolean isSame = rule.key().size() == firstVersion.key().size();
    for (int i = 0; isSame && i < rule.key().size(); i++) {
      isSame = rule.key().get(i).equals(firstVersion.key().get(i));
    }
    return isSame;
  }

  Refusal.Reason getLatestReason() {
    return latestReason;
  }

  List<RefusedKeyCount> getMostRefusedKeys(int maxKeys) {
    return keys.getTop(maxKeys).stream()
        .map(entry ->
            new RefusedKeyCount(entry.item().displayKey, entry.count(), entry.item().shadow))
        .toList();
  }

  /** Called once a second. Resets the sampling probability, and removes idle keys. */
  void onTick() {
    lock.lock();
    try {
      sampler.reset();
      keys.removeIf(key -> key.incrementIdleSeconds() > IDLE_TIMEOUT_SECONDS);
    } finally {
      lock.unlock();
    }
  }

  @GuardedBy("lock")
  private void countKey(ActiveRule rule, String key, int weight) {
    long fingerprint = Fingerprint.of(key);
    TrackedKey tracked = keys.tryIncrement(fingerprint, weight);
    if (tracked == null) {
      boolean shadow = !rule.isEnforcedForKey(key);
      keys.insert(fingerprint, new TrackedKey(rule.formatKey(key), shadow), weight);
    } else {
      tracked.recordRefusal();
    }
  }
}
