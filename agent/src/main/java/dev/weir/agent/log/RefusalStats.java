package dev.weir.agent.log;

import dev.weir.rules.call.Refusal;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.RuleCounters;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** The most refused keys and the latest refusal reason of each rule. */
public final class RefusalStats {
  /**
   * A recently refused key. The component names are JSON field names in {@code /status}.
   *
   * @param key the display form, which is masked if the key may be a secret
   * @param refusals the count since the key last had no refusal for five minutes; an estimate at
   *     high refusal rates
   * @param shadow true if the rule is not enforced for the key
   */
  public record RefusedKeyCount(String key, long refusals, boolean shadow) {}

  /**
   * Keyed by the identity of a rule's counters, which survive reloads that keep the rule's name.
   */
  private final Map<RuleCounters, RefusedKeySampler> samplers = new ConcurrentHashMap<>();

  private final LongAdder unloggedCount = new LongAdder();

  RefusalStats() {}

  /** Returns the number of refusals that the refusal log omitted because its queue was full. */
  public long getUnloggedCount() {
    return unloggedCount.sum();
  }

  void recordUnlogged() {
    unloggedCount.increment();
  }

  /** Returns at most {@code maxKeys} keys, in descending order of refusals. */
  public List<RefusedKeyCount> getMostRefusedKeys(ActiveRule rule, int maxKeys) {
    RefusedKeySampler sampler = samplers.get(rule.getCounters());
    return sampler == null || !sampler.isCurrentFor(rule)
        ? List.of()
        : sampler.getMostRefusedKeys(maxKeys);
  }

  Optional<Refusal.Reason> getLatestReason(ActiveRule rule) {
    return Optional.ofNullable(samplers.get(rule.getCounters()))
        .map(RefusedKeySampler::getLatestReason);
  }

  void recordRefusal(ActiveRule rule, Refusal.Reason reason, String key) {
    RefusedKeySampler sampler = samplers.get(rule.getCounters());
    if (sampler == null || !sampler.isCurrentFor(rule)) {
      sampler =
          samplers.compute(
              rule.getCounters(),
              (unused, existing) ->
                  existing != null && existing.isCurrentFor(rule)
                      ? existing
                      : new RefusedKeySampler(reason, rule.getRule()));
    }
    sampler.recordRefusal(rule, reason, key);
  }

  /** Called once a second. Drops the statistics of removed rules and idle keys. */
  void onTick(Engine engine) {
    if (!samplers.isEmpty()) {
      samplers
          .keySet()
          .retainAll(
              engine.getRules().stream().map(ActiveRule::getCounters).collect(Collectors.toSet()));
      samplers.values().forEach(RefusedKeySampler::onTick);
    }
  }
}
