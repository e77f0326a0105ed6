package dev.weir.agent.redis;

import dev.weir.agent.redis.client.RedisScriptClient;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Redis did not execute a command-line tool's request. The message is the cause. */
public final class RedisCommandException extends RuntimeException {
  private static final long serialVersionUID = 1;

  RedisCommandException(String cause) {
    super(cause);
  }

  /** Creates an exception for the last error of {@code client}. */
  RedisCommandException(RedisScriptClient client) {
    super(Objects.toString(client.getHealth().errorDescription(), "no response"));
  }

  /** Blocks for a script's {@code response}, and throws this exception if the script failed. */
  static <T> T awaitOrThrow(CompletableFuture<T> response, RedisScriptClient client) {
    try {
      return response.join();
    } catch (CompletionException scriptFailed) {
      throw new RedisCommandException(client);
    }
  }
}
