package dev.weir.rules.match;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.weir.rules.call.Call;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.TrustedProxies;
import java.util.List;

/**
 * Selects the keys for which a rule is enforced, under a {@code mode} that may be a percentage. It
 * depends only on the rule's name and the key, so the hash must not change between releases.
 */
public final class RolloutSelector {
  private final KeyReader keyReader;
  private final Hasher64 hasher;
  private final double enforcedPercent;

  public RolloutSelector(Rule rule, TrustedProxies proxies) {
    keyReader = new KeyReader(rule, rule.key(), proxies);
    hasher = Hashing.komihash5_0(rule.name().hashCode());
    enforcedPercent = rule.enforcedPercent();
  }

  /** Returns true if the rule is enforced for {@code key}, as it is at any higher percentage. */
  public boolean isEnforcedForKey(String key) {
    double fraction = (hasher.hashCharsToLong(key) >>> 11) * 0x1.0p-53;
    return fraction < enforcedPercent / 100;
  }

  /**
   * Returns true if any key of {@code call} is selected, so that a second value escapes nothing.
   */
  public boolean isEnforced(Call call) {
    String onlyKey = keyReader.readCanonicalKey(call);
    if (onlyKey != null) {
      return isEnforcedForKey(onlyKey);
    }
    List<CallKey> keys = keyReader.readKeys(call);
    for (CallKey key : keys) {
      if (isEnforcedForKey(key.key())) {
        return true;
      }
    }
    return keys.size() > KeyReader.MAX_KEYS_PER_CALL && enforcedPercent > 0;
  }
}
