package dev.weir.agent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.agent.redis.client.LuaScript;
import dev.weir.agent.redis.client.RedisScriptClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Stores the masked form of a banned key beside its state, since an address cannot be reversed. */
final class BanLabels {
  private static final LuaScript LABEL_SCRIPT = LuaScript.load(BanLabels.class, "ban-label.lua");

  private BanLabels() {}

  /** Never blocks. If the script fails, the ban is only listed without its label. */
  static void writeLabel(RedisScriptClient client, byte[] address, String label) {
    var unused =
        client.runBackgroundScript(LABEL_SCRIPT, List.of(address), List.of(label.getBytes(UTF_8)));
  }

  /** The result is empty if the key has no label. */
  static CompletableFuture<String> readLabel(RedisScriptClient client, byte[] address) {
    return client
        .runScript(LABEL_SCRIPT, List.of(address), List.of(new byte[0]))
        .thenApply(values -> new String((byte[]) values.get(0), UTF_8));
  }
}
