package dev.weir.agent.redis;

import dev.weir.agent.redis.client.KeyPrefix;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.limit.shared.PermitRequest;
import dev.weir.rules.limit.shared.PermitResponse;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.match.MaskedKey;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Finds the banned keys by scanning Redis. An index would miss the bans that 0.1.0 processes set.
 * Its methods block, and throw {@link RedisCommandException}.
 */
public final class BanFinder {
  private final RedisScriptClient client;
  private final RedisSettings settings;
  private final QuotaClient quotaClient;

  /**
   * One key's ban under one limit.
   *
   * @param key masked, in a form that the {@code quota} command accepts; empty if the rule has no
   *     key
   * @param end on this machine's clock
   */
  public record Ban(Rule rule, Limit limit, String key, Instant end) {}

  private record BanningLimit(Rule rule, Limit limit, LimitParameters parameters, String prefix) {}

  public BanFinder(RedisScriptClient client, RedisSettings settings) {
    this.client = client;
    this.settings = settings;
    quotaClient = new QuotaClient(client, settings);
  }

  /** Returns true if {@code limit} stores bans in Redis. */
  private static boolean hasSharedBans(Limit limit) {
    return limit.shared() && limit.banDuration() != null;
  }

  /** Returns the bans under {@code rules}, in no order. Each namespace is scanned once. */
  public List<Ban> findBans(List<Rule> rules) {
    Map<String, List<BanningLimit>> limitsByNamespace = new HashMap<>();
    for (Rule rule : rules) {
      for (Limit limit : rule.limits()) {
        // A ban can be read under any rate but 0.
        Rate rate =
            limit.listRates().stream().filter(each -> each.count() > 0).findFirst().orElse(null);
        if (hasSharedBans(limit) && rate != null) {
          limitsByNamespace
              .computeIfAbsent(
                  Objects.requireNonNullElse(limit.namespace(), settings.namespace()),
                  namespace -> new ArrayList<>())
              .add(
                  new BanningLimit(
                      rule,
                      limit,
                      LimitParameters.of(limit, rate),
                      quotaClient.getAddressPrefix(rule, limit)));
        }
      }
    }
    Map<String, Ban> bansById = new HashMap<>();
    KeyScanner scanner = new KeyScanner(client);
    limitsByNamespace.forEach((namespace, limits) ->
        scanner.scanKeys(
            KeyPrefix.of(namespace),
            page -> limits.forEach(limit -> collectBans(limit, page, bansById))));
    return List.copyOf(bansById.values());
  }

  private void collectBans(BanningLimit limit, List<String> page, Map<String, Ban> bansById) {
    List<String> addresses = page.stream().filter(key -> key.startsWith(limit.prefix())).toList();
    List<PermitRequest> requests =
        addresses.stream()
            .map(address ->
                QuotaClient.createRequest(limit.rule(), limit.limit(), limit.parameters(), address))
            .toList();
    List<PermitResponse> responses = quotaClient.executeReadOnly(requests);
    Instant now = Instant.now();
    Map<Integer, CompletableFuture<String>> labelsByIndex = new HashMap<>();
    for (int i = 0; i < responses.size(); i++) {
      if (responses.get(i).remainingBanMicros() > 0) {
        labelsByIndex.put(i, BanLabels.readLabel(client, requests.get(i).address()));
      }
    }
    labelsByIndex.forEach((index, label) -> {
      String address = addresses.get(index);
      Duration remaining =
          Duration.of(responses.get(index).remainingBanMicros(), ChronoUnit.MICROS);
      String key = formatKey(limit, address, RedisCommandException.awaitOrThrow(label, client));
      bansById.put(
          address + " " + limit.limit().name(),
          new Ban(limit.rule(), limit.limit(), key, now.plus(remaining)));
    });
  }

  private static String formatKey(BanningLimit limit, String address, String label) {
    if (limit.rule().key().isEmpty()) {
      return "";
    }
    String key =
        label.isEmpty()
            ? MaskedKey.formatUnknown(address.substring(limit.prefix().length()))
            : label;
    // Anyone who can write to Redis could otherwise send escape sequences to the terminal.
    return key.replaceAll("\\p{Cc}", "?");
  }
}
