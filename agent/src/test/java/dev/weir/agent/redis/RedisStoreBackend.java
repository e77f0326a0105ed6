package dev.weir.agent.redis;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.redis.client.RedisClientFixtures;
import dev.weir.agent.redis.client.RedisScriptClient;
import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.limit.shared.PermitRequest;
import dev.weir.rules.limit.shared.PermitResponse;
import dev.weir.rules.limit.shared.StoreBackend;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.RedisSettings;
import dev.weir.rules.model.Rule;
import dev.weir.testing.redis.RedisServer;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs the limit script on a real server and a test clock. One server lasts for a test class. */
public final class RedisStoreBackend implements StoreBackend, BeforeAllCallback, AfterAllCallback {
  private static final String EXTEND_EXPIRIES_SCRIPT =
      "for _, key in ipairs(redis.call('KEYS', '*')) do "
          + "local ttl = redis.call('PTTL', key) "
          + "if ttl >= 0 and ttl < 30000 then redis.call('PEXPIRE', key, 30000) end end";

  private final String namespace;
  private long lastExtensionNanos = System.nanoTime();
  private RedisServer server;
  private RedisLimitStore store;
  private RedisScriptClient client;
  private RedisSettings settings;
  private volatile LongSupplier testClockMicros = () -> EngineFixture.START_MICROS;

  RedisStoreBackend() {
    this(RedisClientFixtures.NAMESPACE);
  }

  public RedisStoreBackend(String namespace) {
    this.namespace = namespace;
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    server = RedisServer.start();
    settings = RedisClientFixtures.createSettings(server.getPort(), namespace);
    client =
        RedisClientFixtures.awaitAvailable(
            new RedisScriptClient(settings, () -> testClockMicros.getAsLong()));
    store = new RedisLimitStore(client, settings);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    client.close();
    server.close();
  }

  public RedisServer getServer() {
    return server;
  }

  public RedisScriptClient getClient() {
    return client;
  }

  RedisSettings getSettings() {
    return settings;
  }

  MemoryStatus getMemoryStatus() {
    return store.getMemoryStatus();
  }

  /** Deletes all data, and sets the clock of the scripts and the {@link MemoryMonitor}. */
  public RedisStoreBackend reset(LongSupplier newClockMicros) {
    server.execute("FLUSHALL");
    lastExtensionNanos = System.nanoTime();
    testClockMicros = newClockMicros;
    store = new RedisLimitStore(client, settings, new MemoryMonitor(newClockMicros));
    return this;
  }

  @Override
  public byte[] getAddress(Rule rule, Limit limit, String key) {
    return store.getAddress(rule, limit, key);
  }

  @Override
  public PermitResponse executeRequest(PermitRequest request) {
    CompletableFuture<PermitResponse> response = new CompletableFuture<>();
    extendExpiriesIfDue();
    store.enqueueRequest(request, response::complete);
    store.flush();
    return requireNonNull(response.join(), () -> "the script failed: " + client.getHealth());
  }

  /** Redis expires keys in real time, which on a busy machine passes faster than the test clock. */
  private void extendExpiriesIfDue() {
    if (System.nanoTime() - lastExtensionNanos > 1_000_000_000) {
      server.execute("EVAL", EXTEND_EXPIRIES_SCRIPT, "0");
      lastExtensionNanos = System.nanoTime();
    }
  }
}
