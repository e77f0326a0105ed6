package dev.weir.agent.admin;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.admin.StatusDocument.BanJson;
import dev.weir.agent.stats.BackoffSampler;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.collection.Fingerprint;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.EngineListener;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Each rule's latest bans that this process has started or applied to a call. It stores a key's
 * fingerprint and display form, never its raw value, and samples events at high rates.
 */
final class RecentBans implements EngineListener {
  static final int MAX_BANS_PER_RULE = 20;
  private static final int SAMPLES_PER_BATCH = 256;

  private record Ban(String displayKey, long endMicros, boolean shadow) {}

  private final Engine engine;
  private final Clock clock;
  private final Map<String, RuleBans> bansByRuleName = new ConcurrentHashMap<>();

  RecentBans(Engine engine, Clock clock) {
    this.engine = engine;
    this.clock = clock;
  }

  @Override
  public void onBan(ActiveRule rule, String key, long durationMicros) {
    RuleBans bans = getOrCreateBans(rule.getRule());
    if (bans.sampler.drawWeight() > 0) {
      bans.recordBan(rule, key, durationMicros);
    }
  }

  /** Records a ban that another process has started. */
  @Override
  public void onRefusal(ActiveRule rule, Refusal refusal, String key) {
    if (refusal.reason() == Refusal.Reason.BAN) {
      onBan(rule, key, Math.min(refusal.retryAfterMicros(), getBanMicros(refusal)));
    }
  }

  /** Returns the bans that have not ended, the latest first. */
  List<BanJson> listBans(Rule rule) {
    RuleBans bans = bansByRuleName.get(rule.name());
    return bans != null && bans.isValidFor(rule) && rule.mode() != Rule.Mode.OFF
        ? bans.listUnexpired(rule)
        : List.of();
  }

  /** Called once a second. Resets the sampling probabilities. */
  void onTick() {
    bansByRuleName.values().forEach(bans -> bans.sampler.reset());
  }

  void removeObsoleteRules() {
    bansByRuleName
        .entrySet()
        .removeIf(entry -> {
          ActiveRule rule = engine.findRule(entry.getKey());
          return rule == null || !entry.getValue().isValidFor(rule.getRule());
        });
  }

  private RuleBans getOrCreateBans(Rule rule) {
    RuleBans bans = bansByRuleName.get(rule.name());
    return bans != null
        ? bans
        : bansByRuleName.computeIfAbsent(rule.name(), unused -> new RuleBans(rule));
  }

  /** Returns the refusing limit's {@code ban}; the retry delay also includes the refill time. */
  private static long getBanMicros(Refusal refusal) {
    List<Limit> limits = refusal.rule().limits();
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);
      if (limit.banDuration() != null && limit.name().equals(refusal.limitName())) {
        return TimeUnit.MICROSECONDS.convert(limit.banDuration());
      }
    }
    return 0;
  }

  private final class RuleBans {
    private final Rule firstVersion;
    private final BackoffSampler sampler = new BackoffSampler(SAMPLES_PER_BATCH);

    /** The oldest first. */
    @GuardedBy("this")
    private final Map<Long, Ban> bansByFingerprint = new LinkedHashMap<>();

    RuleBans(Rule firstVersion) {
      this.firstVersion = firstVersion;
    }

    /** Returns false if a reload has changed the keys or their display form, or removed the ban. */
    boolean isValidFor(Rule rule) {
      return rule.key().equals(firstVersion.key())
          && rule.showKeys() == firstVersion.showKeys()
          && rule.limits().stream().anyMatch(limit -> limit.banDuration() != null);
    }

    synchronized void recordBan(ActiveRule rule, String key, long remainingMicros) {
      long nowMicros = clock.nowMicros();
      long fingerprint = Fingerprint.of(key);
      boolean shadow = !rule.isEnforcedForKey(key);
      Ban known = bansByFingerprint.get(fingerprint);
      if (known != null && known.endMicros > nowMicros) {
        if (known.shadow != shadow) {
          bansByFingerprint.put(fingerprint, new Ban(known.displayKey, known.endMicros, shadow));
        }
        return;
      }
      bansByFingerprint.values().removeIf(ban -> ban.endMicros <= nowMicros);
      if (bansByFingerprint.size() == MAX_BANS_PER_RULE) {
        bansByFingerprint.remove(bansByFingerprint.keySet().iterator().next());
      }
      bansByFingerprint.put(
          fingerprint, new Ban(rule.formatKey(key), nowMicros + remainingMicros, shadow));
    }

    synchronized List<BanJson> listUnexpired(Rule rule) {
      List<BanJson> bans = new ArrayList<>();
      for (Ban ban : bansByFingerprint.values()) {
        if (ban.endMicros > clock.nowMicros()) {
          boolean shadow =
              rule.isPartiallyEnforced() ? ban.shadow : rule.mode() == Rule.Mode.SHADOW;
          long endMillis = StatusDocument.toEpochMillis(clock, ban.endMicros);
          bans.add(new BanJson(ban.displayKey, endMillis, shadow));
        }
      }
      Collections.reverse(bans);
      return bans;
    }
  }
}
