package dev.weir.rules.match;

import dev.weir.rules.call.Call;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.net.HostNames;
import dev.weir.rules.net.PathNormalizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Extracts the keys that partition a rule's limits, concurrency or breakers. A call has one key for
 * each combination of its sources' distinct values. {@link CallKey} defines the encoding.
 */
public final class KeyReader {
  /** The most keys that one call may have under one rule. */
  public static final int MAX_KEYS_PER_CALL = 32;

  private final SourceReader[] readers;
  private final @Nullable SourceReader singleReader;
  private final ClientIpResolver clientIpResolver;

  public KeyReader(Rule rule, List<Source> sources, TrustedProxies proxies) {
    clientIpResolver = ClientIpResolver.of(proxies);
    readers = new SourceReader[sources.size()];
    for (int i = 0; i < readers.length; i++) {
      readers[i] = new SourceReader(sources.get(i), rule, clientIpResolver);
    }
    singleReader = readers.length == 1 ? readers[0] : null;
  }

  /** Returns the first key of {@code call}, which is empty if there are no sources. */
  public String readKey(Call call) {
    String key = readCanonicalKey(call);
    return key != null ? key : readKeys(call).get(0).key();
  }

  /**
   * Returns the key of the usual call, whose sources each have at most one value, in canonical
   * form. Returns null for any other call, which needs {@link #readKeys}.
   */
  public @Nullable String readCanonicalKey(Call call) {
    if (singleReader != null) {
      return readCanonicalPart(singleReader, call);
    }
    return readers.length == 0 ? "" : readCanonicalCompositeKey(call);
  }

  /**
   * Returns the distinct keys of {@code call}: at least one, and at most one more than {@link
   * #MAX_KEYS_PER_CALL}.
   */
  public List<CallKey> readKeys(Call call) {
    List<List<CallKey>> partsBySource = new ArrayList<>();
    int keyCount = 1;
    for (SourceReader reader : readers) {
      List<CallKey> parts = readDistinctParts(reader, call);
      partsBySource.add(parts);
      keyCount = Math.min(keyCount * parts.size(), MAX_KEYS_PER_CALL + 1);
    }
    List<CallKey> keys = new ArrayList<>(keyCount);
    for (int keyIndex = 0; keyIndex < keyCount; keyIndex++) {
      List<CallKey> combination = new ArrayList<>(readers.length);
      int remainingIndex = keyIndex;
      for (List<CallKey> parts : partsBySource) {
        combination.add(parts.get(remainingIndex % parts.size()));
        remainingIndex /= parts.size();
      }
      keys.add(CallKey.joinParts(combination));
    }
    return keys;
  }

  /**
   * Converts user input to the key part that a call with the same value has. Returns null if {@code
   * source} can never have that value.
   */
  public static @Nullable CallKey parsePart(Source source, String input, TrustedProxies proxies) {
    String value =
        switch (source.kind()) {
          case IP -> ClientIpResolver.of(proxies).parseKey(input);
          case HOST -> HostNames.canonicalize(input.strip());
          case HTTP_METHOD -> input.strip().toUpperCase(Locale.ROOT);
          case PATH -> parsePath(input.strip());
          case PATH_VARIABLE -> input.contains("/") ? null : input;
          case HEADER, COOKIE, LOOKUP -> input.strip();
          case FORM, JSON -> CanonicalForm.ACCOUNT_NAME.canonicalize(input);
          case USER, CLAIM, QUERY, ARG -> input;
        };
    return value == null || value.isEmpty()
        ? null
        : CallKey.ofValue(value, CanonicalForm.of(source));
  }

  private @Nullable String readCanonicalCompositeKey(Call call) {
    StringBuilder key = new StringBuilder();
    for (SourceReader reader : readers) {
      String part = readCanonicalPart(reader, call);
      if (part == null) {
        return null;
      }
      CallKey.appendPart(key, part);
    }
    return key.toString();
  }

  private @Nullable String readCanonicalPart(SourceReader reader, Call call) {
    String value = reader.readOnlyValue(call);
    if (value == null || value.isEmpty()) {
      String address = Objects.requireNonNullElse(clientIpResolver.resolveKey(call), "");
      return ClientIpResolver.canonicalizeKey(address).equals(address)
          ? CallKey.MISSING_MARKER + address
          : null;
    }
    return SourceReader.isRepeated(value)
            || !reader.getCanonicalForm().canonicalize(value).equals(value)
        ? null
        : CallKey.escapeValue(value);
  }

  private List<CallKey> readDistinctParts(SourceReader reader, Call call) {
    Map<String, CallKey> partsByKey = new LinkedHashMap<>();
    for (String value : reader.readValues(call)) {
      CallKey part =
          value.isEmpty()
              ? readMissingPart(call)
              : CallKey.ofValue(value, reader.getCanonicalForm());
      partsByKey.putIfAbsent(part.key(), part);
      if (partsByKey.size() > MAX_KEYS_PER_CALL) {
        break;
      }
    }
    return partsByKey.isEmpty() ? List.of(readMissingPart(call)) : List.copyOf(partsByKey.values());
  }

  private CallKey readMissingPart(Call call) {
    String address = clientIpResolver.resolveKey(call);
    return CallKey.ofMissingValue(
        address == null || address.isEmpty()
            ? CallKey.EMPTY
            : CallKey.ofValue(address, CanonicalForm.CLIENT_KEY));
  }

  private static @Nullable String parsePath(String input) {
    return input.startsWith("/")
        ? PathNormalizer.stripTrailingSlash(PathNormalizer.normalize(input))
        : null;
  }
}
