package dev.weir.agent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.agent.redis.client.LuaScript;
import dev.weir.agent.redis.client.RedisScriptClient;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Enumerates keys on every server with {@code SCAN}, in steps that each block a server for about 1
 * ms. Its methods block, and throw {@link RedisCommandException}.
 */
final class KeyScanner {
  private static final LuaScript SCAN_SCRIPT = LuaScript.load(KeyScanner.class, "scan-keys.lua");
  private static final String START_CURSOR = "0";
  private static final int KEYS_PER_STEP = 1_000;
  private static final int KEYS_PER_PROBE = 10;

  /** Enough to hit each of a Cluster's 16,384 slots. */
  private static final int CLUSTER_PROBE_COUNT = 1 << 18;

  /** Enough to hit each of 64 servers behind a proxy. */
  private static final int PROXY_PROBE_COUNT = 1_024;

  private final RedisScriptClient client;

  KeyScanner(RedisScriptClient client) {
    this.client = client;
  }

  /** Passes the keys that start with {@code prefix} to {@code pageConsumer}. A key may repeat. */
  void scanKeys(String prefix, Consumer<List<String>> pageConsumer) {
    String pattern = prefix.replaceAll("[\\\\*?\\[\\]]", "\\\\$0") + "*";
    for (byte[] routingKey : findRoutingKeys(prefix)) {
      String cursor = START_CURSOR;
      do {
        List<String> response = awaitStep(startStep(routingKey, cursor, pattern, KEYS_PER_STEP));
        cursor = response.get(0);
        pageConsumer.accept(response.subList(1, response.size()));
      } while (!cursor.equals(START_CURSOR));
    }
  }

  /** Returns a key for each server, by which a script is routed to it. The keys need not exist. */
  private Collection<byte[]> findRoutingKeys(String prefix) {
    client.awaitInitialConnection();
    Map<Object, byte[]> keysByShard = new HashMap<>();
    for (int i = 0; i < CLUSTER_PROBE_COUNT; i++) {
      byte[] key = createRoutingKey(prefix, i);
      keysByShard.putIfAbsent(client.getShardId(key), key);
    }
    return keysByShard.size() > 1 ? keysByShard.values() : findRoutingKeysOfProxy(prefix);
  }

  /**
   * A proxy hides its servers, and may report itself as one. But no two servers have the same first
   * keys.
   */
  private Collection<byte[]> findRoutingKeysOfProxy(String prefix) {
    IdentityHashMap<byte[], CompletableFuture<List<Object>>> probes = new IdentityHashMap<>();
    for (int i = 0; i < PROXY_PROBE_COUNT; i++) {
      byte[] key = createRoutingKey(prefix, i);
      probes.put(key, startStep(key, START_CURSOR, "*", KEYS_PER_PROBE));
    }
    Map<List<String>, byte[]> keysByFirstStep = new HashMap<>();
    probes.forEach((key, step) -> keysByFirstStep.putIfAbsent(awaitStep(step), key));
    return keysByFirstStep.values();
  }

  private static byte[] createRoutingKey(String prefix, int index) {
    return (prefix + index).getBytes(UTF_8);
  }

  private CompletableFuture<List<Object>> startStep(
      byte[] routingKey, String cursor, String pattern, int keyCount) {
    return client.runScript(
        SCAN_SCRIPT,
        List.of(routingKey),
        List.of(
            cursor.getBytes(UTF_8),
            pattern.getBytes(UTF_8),
            Integer.toString(keyCount).getBytes(UTF_8)));
  }

  /** Returns the next cursor, followed by the keys. */
  private List<String> awaitStep(CompletableFuture<List<Object>> step) {
    List<Object> values = RedisCommandException.awaitOrThrow(step, client);
    if (values.get(0) instanceof Long) {
      throw new RedisCommandException(
          "SCAN failed, for which an ACL user needs +scan: "
              + new String((byte[]) values.get(1), UTF_8));
    }
    return values.stream().map(value -> new String((byte[]) value, UTF_8)).toList();
  }
}
