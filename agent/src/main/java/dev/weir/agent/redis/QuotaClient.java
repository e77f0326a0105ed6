package dev.weir.agent.redis;

import static dev.weir.agent.redis.RedisCommandException.awaitOrThrow;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.agent.redis.MemoryMonitor.MemoryCheck;
import dev.weir.agent.redis.client.LuaScript;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.limit.escrow.EscrowTerms;
import dev.weir.rules.limit.escrow.Roster;
import dev.weir.rules.limit.escrow.SharePolicy;
import dev.weir.rules.limit.shared.AdjustmentBatch;
import dev.weir.rules.limit.shared.PermitRequest;
import dev.weir.rules.limit.shared.PermitResponse;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.match.CallKey;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads and resets keys' states in Redis, for the commands. Its methods block, and throw {@link
 * RedisCommandException}. Running processes see a change within 1 s.
 */
public final class QuotaClient {
  private static final LuaScript READ_ONLY_SCRIPT =
      RedisLimitStore.loadLimitScript("read-only.lua");
  private static final LuaScript RESET_SCRIPT =
      LuaScript.load(QuotaClient.class, "recall-state.lua", "reset-quota.lua");
  private static final LuaScript LIFT_BANS_SCRIPT =
      LuaScript.load(QuotaClient.class, "lift-bans.lua");

  private static final LuaScript EXISTS_SCRIPT =
      LuaScript.load(QuotaClient.class, "key-exists.lua");

  /** How long the processes get to answer a recall. */
  private static final long RECALL_WAIT_MILLIS = 200;

  private final RedisScriptClient client;
  private final RedisLimitStore limitStore;

  /**
   * One key's state under one limit.
   *
   * @param resetDelay the time until {@code remaining} increases; zero if the quota is full
   * @param remainingBan zero if the key is not banned
   */
  public record QuotaStatus(long remaining, Duration resetDelay, Duration remainingBan) {
    /** The status under a rate of 0, which stores nothing. */
    private static final QuotaStatus BLOCKED = new QuotaStatus(0, Duration.ZERO, Duration.ZERO);
  }

  public QuotaClient(RedisScriptClient client, RedisSettings settings) {
    this.client = client;
    limitStore = new RedisLimitStore(client, settings);
  }

  /** Returns the name of the Redis key that has the state of {@code key}. */
  public String getAddress(Rule rule, Limit limit, String key) {
    return new String(limitStore.getAddress(rule, limit, key), UTF_8);
  }

  /** Returns what precedes the digest in each address of {@code limit}. */
  public String getAddressPrefix(Rule rule, Limit limit) {
    return limitStore.getAddressPrefix(rule, limit);
  }

  /** Returns true if Redis has a key with the name {@code address}. */
  public boolean hasAddress(String address) {
    return runOnAddress(EXISTS_SCRIPT, address).equals(List.of(1L));
  }

  /**
   * Returns the status of {@code key} without spending a permit. The key's shares and long leases
   * are recalled first, so that the count is exact. That writes to its record, so {@code
   * parameters} must be those that the processes use for it.
   */
  public QuotaStatus readQuota(Rule rule, Limit limit, LimitParameters parameters, String key) {
    if (parameters.count() == 0) {
      return QuotaStatus.BLOCKED;
    }
    EscrowTerms terms = createRecallTerms(rule, limit, parameters, key);
    PermitRequest request =
        createRequest(rule, limit, parameters, getAddress(rule, limit, key)).withEscrowTerms(terms);
    PermitResponse response = sendRequest(request);
    if (terms != null && mayHaveRecalled(terms, parameters, response)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RECALL_WAIT_MILLIS));
      response = sendRequest(request);
    }
    return toStatus(request, response);
  }

  /**
   * Returns the status that the key at {@code address} would have under {@code parameters}. It
   * writes and recalls nothing, so leased permits count as used, and those of shares do not.
   */
  public QuotaStatus peekQuota(Rule rule, Limit limit, LimitParameters parameters, String address) {
    if (parameters.count() == 0) {
      return QuotaStatus.BLOCKED;
    }
    // Only a recall needs the key, and the script publishes none.
    PermitRequest request =
        createRequest(rule, limit, parameters, address)
            .withEscrowTerms(createRecallTerms(rule, limit, parameters, ""));
    return toStatus(request, executeReadOnly(List.of(request)).get(0));
  }

  /** Returns a response to each of {@code requests}, which change nothing in Redis. */
  List<PermitResponse> executeReadOnly(List<PermitRequest> requests) {
    int batchSize = client.requiresSingleSlot() ? 1 : RedisLimitStore.MAX_BATCH_SIZE;
    List<CompletableFuture<List<PermitResponse>>> batches = new ArrayList<>();
    for (int start = 0; start < requests.size(); start += batchSize) {
      List<PermitRequest> batch =
          requests.subList(start, Math.min(start + batchSize, requests.size()));
      batches.add(
          client
              .runScript(
                  READ_ONLY_SCRIPT,
                  batch.stream().map(PermitRequest::address).toList(),
                  List.of(
                      PermitRequestCodec.encodeRequests(batch, client.estimateServerMicros()),
                      MemoryCheck.NONE.toArgument()))
              .thenApply(values ->
                  PermitRequestCodec.decodeResponses(
                      batch, (byte[]) values.get(0), request -> {})));
    }
    // A proxy may refuse a batch only once it gets one. The client then requires a single slot.
    CompletableFuture.allOf(batches.toArray(new CompletableFuture<?>[0]))
        .exceptionally(error -> null)
        .join();
    if (batchSize > 1 && client.requiresSingleSlot()) {
      return executeReadOnly(requests);
    }
    return batches.stream().flatMap(batch -> awaitOrThrow(batch, client).stream()).toList();
  }

  /** Carries over the legacy counts of {@code key}. */
  public void carryOverCounts(Rule rule, Limit limit, LimitParameters parameters, CallKey key) {
    if (parameters.count() > 0) {
      limitStore.carryOverCounts(rule, limit, parameters, key);
      // The read is ordered after the migration, so it also waits for it.
      var unused = readQuota(rule, limit, parameters, key.key());
    }
  }

  /**
   * Deletes the counts and the bans at {@code address}. Call {@link #readQuota} first where the key
   * is known, or what its shares have used is counted after the reset.
   */
  public void resetQuota(String address) {
    runOnAddress(RESET_SCRIPT, address);
  }

  /** Lifts the bans at {@code address}, and clears each limit that caused one, unless monthly. */
  public void liftBans(String address) {
    runOnAddress(LIFT_BANS_SCRIPT, address);
  }

  static PermitRequest createRequest(
      Rule rule, Limit limit, LimitParameters parameters, String address) {
    return PermitRequest.withoutCalls(
        address.getBytes(UTF_8),
        limit,
        /* onlyLimit= */ rule.limits().size() == 1,
        parameters,
        AdjustmentBatch.EMPTY);
  }

  private List<Object> runOnAddress(LuaScript script, String address) {
    return awaitOrThrow(
        client.runScript(script, List.of(address.getBytes(UTF_8)), List.of()), client);
  }

  private @Nullable EscrowTerms createRecallTerms(
      Rule rule, Limit limit, LimitParameters parameters, String key) {
    Roster roster =
        awaitOrThrow(
            new RedisEscrowStore(client)
                .runRosterScript(
                    limitStore.getNamespace(limit), List.of(), /* findsObstacle= */ false),
            client);
    return new SharePolicy(rule, limit).createRecallTerms(key, parameters, roster);
  }

  private static boolean mayHaveRecalled(
      EscrowTerms terms, LimitParameters parameters, PermitResponse response) {
    return (terms.shares() != null && terms.shares().holderIds().length > 0)
        || (terms.recallsLeases() && response.availablePermits() < parameters.burst());
  }

  private PermitResponse sendRequest(PermitRequest request) {
    CompletableFuture<@Nullable PermitResponse> future = new CompletableFuture<>();
    limitStore.enqueueRequest(request, future::complete);
    limitStore.flush();
    PermitResponse response = future.join();
    if (response == null) {
      throw new RedisCommandException(client);
    }
    return response;
  }

  private static QuotaStatus toStatus(PermitRequest request, PermitResponse response) {
    if (response.equals(PermitResponse.DECLINED)) {
      throw new RedisCommandException(
          "its key " + new String(request.address(), UTF_8) + " is not a hash");
    }
    return new QuotaStatus(
        response.availablePermits(),
        Duration.of(response.resetDelayMicros(), ChronoUnit.MICROS),
        Duration.of(response.remainingBanMicros(), ChronoUnit.MICROS));
  }
}
