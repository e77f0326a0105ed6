package dev.weir.rules.match;

import dev.weir.rules.call.Call;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.RateOverride;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Finds the entry of a limit's {@code overrides} for a call. */
public final class OverrideResolver {
  private final Limit limit;
  private final LongSupplier epochMicros;

  /** Null if the overrides are selected by the rule's key. */
  private final @Nullable KeyReader valueReader;

  /** True if a client cannot add a value of the source, so one with no entry is ignored. */
  private final boolean valuesVerified;

  /** The entries that are written as digests; null if there are none. */
  private final @Nullable DigestMap<RateOverride> overridesByDigest;

  /** Null unless {@link #overridesByDigest} may name a key of the rule. */
  private final @Nullable KeyReader keyReader;

  /**
   * Creates the resolver of one limit.
   *
   * @param epochMicros returns the time at which {@code until} is evaluated
   */
  public OverrideResolver(
      Rule rule, Limit limit, TrustedProxies proxies, LongSupplier epochMicros) {
    this.limit = limit;
    this.epochMicros = epochMicros;
    Source source = limit.overridesBy();
    valueReader = source == null ? null : new KeyReader(rule, List.of(source), proxies);
    valuesVerified = source != null && source.getOrigin().kind() == Source.Kind.CLAIM;
    Map<ValueDigest, RateOverride> digestEntries = new HashMap<>();
    for (Map.Entry<String, RateOverride> entry : limit.overrides().entrySet()) {
      ValueDigest digest = CallKey.findDigest(entry.getKey());
      if (digest != null) {
        digestEntries.put(digest, entry.getValue());
      }
    }
    overridesByDigest = digestEntries.isEmpty() ? null : new DigestMap<>(digestEntries);
    keyReader =
        digestEntries.isEmpty() || rule.key().size() != 1
            ? null
            : new KeyReader(rule, rule.key(), proxies);
  }

  /**
   * Returns the entry for {@code call} under {@code key}, even an expired one, or null if there is
   * none. Among several values the lowest rate applies, so that a second value raises no limit.
   */
  public @Nullable RateOverride findOverride(String key, Call call) {
    RateOverride keyOverride = findKeyOverride(key, findSpelling(key, call));
    if (valueReader == null || isInEffect(keyOverride)) {
      return keyOverride;
    }
    String value = valueReader.readCanonicalKey(call);
    return value != null
        ? findValueOverride(value, value)
        : findStrictestOverride(valueReader.readKeys(call));
  }

  /**
   * Returns the entry that names {@code key} itself, even an expired one. Under {@code
   * overrides-by} only a digest can, so that a key from the log can be given a rate of its own.
   *
   * @param spelling the key as the call has it, before it is made canonical
   */
  public @Nullable RateOverride findKeyOverride(String key, String spelling) {
    if (valueReader == null) {
      return findValueOverride(key, spelling);
    }
    return keyReader == null || overridesByDigest == null
        ? null
        : overridesByDigest.find(key, spelling);
  }

  /** Like {@link #findKeyOverride(String, String)}, for a key of which only the mask is known. */
  public @Nullable RateOverride findKeyOverride(ValueDigest mask) {
    for (Map.Entry<String, RateOverride> entry : limit.overrides().entrySet()) {
      ValueDigest digest = CallKey.findDigest(entry.getKey());
      if (digest != null
          ? digest.matches(mask)
          : valueReader == null && ValueDigest.of(entry.getKey()).matches(mask)) {
        return entry.getValue();
      }
    }
    return null;
  }

  /** Returns the entry for a canonical {@code value} of the source that selects the overrides. */
  public @Nullable RateOverride findValueOverride(String value, String spelling) {
    RateOverride override = limit.overrides().get(value);
    return override != null || overridesByDigest == null
        ? override
        : overridesByDigest.find(value, spelling);
  }

  private String findSpelling(String key, Call call) {
    if (keyReader != null && keyReader.readCanonicalKey(call) == null) {
      for (CallKey callKey : keyReader.readKeys(call)) {
        if (callKey.key().equals(key)) {
          return callKey.legacyKey();
        }
      }
    }
    return key;
  }

  /** Returns true if {@code override} is not null and has not expired. */
  public boolean isInEffect(@Nullable RateOverride override) {
    return override != null && !override.isExpired(epochMicros);
  }

  /** Returns the rate that now applies under {@code override}, or null if it is unlimited. */
  public @Nullable Rate getRate(@Nullable RateOverride override) {
    return override != null && isInEffect(override) ? override.rate() : limit.rate();
  }

  private @Nullable RateOverride findStrictestOverride(List<CallKey> values) {
    List<@Nullable RateOverride> candidates = new ArrayList<>();
    for (CallKey value : values) {
      RateOverride override = findValueOverride(value.key(), value.legacyKey());
      if (!valuesVerified || isInEffect(override)) {
        candidates.add(override);
      }
    }
    if (values.size() > KeyReader.MAX_KEYS_PER_CALL && !valuesVerified) {
      // The values that were not read may be any.
      candidates.add(null);
      candidates.addAll(limit.overrides().values());
    }
    RateOverride strictest = candidates.isEmpty() ? null : candidates.get(0);
    for (RateOverride candidate : candidates) {
      Rate rate = getRate(candidate);
      Rate lowestRate = getRate(strictest);
      if (rate != null && (lowestRate == null || rate.isLowerThan(lowestRate))) {
        strictest = candidate;
      }
    }
    return strictest;
  }
}
