package dev.weir.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.jdbc.Pool;
import com.shop.jdbc.PoolApp;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.Jdk;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import dev.weir.harness.TestHttpClient.TestResponse;
import dev.weir.testing.redis.FaultInjectingProxy;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The behaviour of {@code jdbc} rules on every pool. The tests share one JVM, in which each has its
 * own database, pool and rule, all with the same name.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.CONCURRENT)
abstract class PoolContract {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final String TIMEOUT_MESSAGE = "exceeded the timeout of 2s";
  private static final String STRICT_BREAKER = "breaker: {min-calls: 1, open-for: 1h}";
  private static final Map<String, String> GUARDS_BY_SCENARIO =
      Map.of(
          "concurrency", "concurrency: 1",
          "errors", "concurrency: 1, " + STRICT_BREAKER,
          "slow", "timeout: 2s",
          "exhausted", "timeout: 2s",
          "dead", "timeout: 2s, concurrency: 1",
          "hung", "timeout: 2s",
          "start", "timeout: 2s, concurrency: 2",
          "breaker", "breaker: {min-calls: 1, probes: 1, open-for: 1s}",
          "tenant", STRICT_BREAKER,
          "shadow", "mode: shadow, limit: 0/s, timeout: 1ms");

  private final Queue<FaultInjectingProxy> proxies = new ConcurrentLinkedQueue<>();
  private DatabaseServer server;
  private ForkedProcess app;

  abstract DatabaseServer startServer() throws Exception;

  Jdk getJdk() {
    return Jdk.current();
  }

  /** Returns the coordinates of the pools. */
  List<String> listPoolLibraries() {
    return List.of(
        "com.zaxxer:HikariCP:7.1.0",
        "io.agroal:agroal-pool:3.2.1",
        "org.apache.tomcat:tomcat-jdbc:" + System.getProperty("tomcat.version"),
        "org.apache.tomcat:tomcat-dbcp:" + System.getProperty("tomcat.version"),
        "org.apache.commons:commons-dbcp2:2.14.0");
  }

  @BeforeAll
  void startApplication() throws Exception {
    server = startServer();
    StringBuilder rules = new StringBuilder("admin: {port: 0}\nrules:\n");
    rules.append("- {name: wrapped, jdbc: 127.0.0.1/wrapped, limit: 1/h}\n");
    rules.append("- {name: jta, jdbc: 127.0.0.1/jta, limit: 2/h, concurrency: 1}\n");
    rules.append("- {name: embedded, jdbc: 'localhost/embedded*', timeout: 100ms}\n");
    for (Pool pool : Pool.values()) {
      GUARDS_BY_SCENARIO.forEach((scenario, guards) ->
          rules.append(
              "- {name: %1$s, jdbc: '127.0.0.1/%1$s*', %2$s}\n"
                  .formatted(getName(scenario, pool), guards)));
    }
    app =
        JvmBuilder.of(PoolApp.class)
            .libraries(
                Stream.concat(
                        listPoolLibraries().stream(),
                        Stream.of("com.h2database:h2:2.5.252", PostgresServer.DRIVER_COORDINATES))
                    .toArray(String[]::new))
            .jdk(getJdk())
            .rules(rules.toString())
            .start();
  }

  @AfterAll
  void assertNoAgentErrorOrPassword() {
    try {
      assertThat(app.readMetric("weir_faults_total")).as("%s", app).isZero();
      assertThat(app.getStderr() + fetchAdmin("/metrics") + fetchAdmin("/status"))
          .doesNotContain(DatabaseServer.PASSWORD);
    } finally {
      app.close();
      proxies.forEach(FaultInjectingProxy::close);
      server.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void refusalIsATransientExceptionThatLeavesTheOpenTransactionIntact(Pool pool) {
    RemotePool remote = createPool("concurrency", pool, 2);
    remote.assertSucceeds("execute", "CREATE TABLE orders (id INT)");
    remote.assertSucceeds("hold", "");
    remote.assertSucceeds("begin", "");
    remote.assertSucceeds("execute-held", "INSERT INTO orders VALUES (1)");

    assertThat(remote.assertFails("execute", "SELECT 1"))
        .contains("Refused by Weir rule '" + remote.name + "'", "transient=true");

    remote.assertSucceeds("commit", "");
    remote.assertSucceeds("close", "");
    remote.run("close", "");
    assertThat(remote.assertSucceeds("execute", "SELECT COUNT(*) FROM orders")).isEqualTo("1");
    assertThat(remote.assertSucceeds("execute-nested", "SELECT 7")).isEqualTo("7 7");
    remote.assertSucceeds("hold", "");
    assertThat(remote.assertFails("execute", "SELECT 1")).contains("too many calls in flight");
  }

  @ParameterizedTest
  @EnumSource
  void constraintAndSyntaxErrorsAndOwnCancellationOpenNoBreaker(Pool pool) {
    RemotePool remote = createPool("errors", pool, 1);
    remote.assertSucceeds("execute", "CREATE TABLE orders (id INT PRIMARY KEY)");
    remote.assertSucceeds("execute", "INSERT INTO orders VALUES (1)");
    assertThat(remote.assertFails("execute", "INSERT INTO orders VALUES (1)"))
        .contains("state=23505")
        .doesNotContain("Weir");
    assertThat(remote.assertFails("execute-prepared", "SELEKT 1")).contains("state=42");

    CompletableFuture<TestResponse> query = remote.runAsync("execute", server.getSlowQuery());
    awaitPolling()
        .until(() -> {
          remote.run("cancel", "");
          return query.isDone();
        });
    assertThat(query.join().body()).contains("state=57014").doesNotContain("Weir");
    assertThat(fetchAdmin("/metrics"))
        .containsPattern("(?m)^weir_breaker.*rule=\"" + remote.name + "\"");
    awaitSuccess(remote, "SELECT 1");
    assertThat(app.getStderr()).doesNotContain("Breaker " + remote.name + " ");
  }

  @ParameterizedTest
  @EnumSource
  void slowStatementIsCancelledAndItsConnectionKept(Pool pool) {
    RemotePool remote = createPool("slow", pool, 1);
    String sessionId = awaitSuccess(remote, server.getSessionIdQuery());
    for (String command : List.of("execute", "execute-prepared")) {
      assertThat(remote.assertTimesOut(command, server.getSlowQuery()))
          .contains("state=57014", TIMEOUT_MESSAGE);
    }
    assertThat(awaitSuccess(remote, server.getSessionIdQuery())).isEqualTo(sessionId);
  }

  @ParameterizedTest
  @EnumSource
  void waitForAnExhaustedPoolTimesOutAndTheHolderIsUnaffected(Pool pool) {
    RemotePool remote = createPool("exhausted", pool, 1);
    String sessionId = awaitSuccess(remote, server.getSessionIdQuery());
    remote.assertSucceeds("hold", "");
    assertThat(remote.assertTimesOut("execute", "SELECT 1"))
        .contains("transient=true", "interrupted=false", "Weir rule '" + remote.name + "'");
    remote.assertSucceeds("execute-held", "SELECT 1");
    remote.assertSucceeds("close", "");
    assertThat(awaitSuccess(remote, server.getSessionIdQuery())).isEqualTo(sessionId);
  }

  @ParameterizedTest
  @EnumSource
  void waitForAConnectionCountsTowardsTheFirstStatementsTimeout(Pool pool) {
    RemotePool remote = createPool(getName("exhausted", pool) + "_sum", pool, 1, server.getPort());
    awaitSuccess(remote, "SELECT 1");
    assertThat(remote.assertTimesOut("execute-after-1s-wait", server.getSleepQuery(1500)))
        .contains("Weir rule '" + getName("exhausted", pool) + "'");
  }

  @ParameterizedTest
  @EnumSource
  void statementOnADeadLinkTimesOutAndItsConnectionIsReplaced(Pool pool) {
    FaultInjectingProxy proxy = startProxy();
    RemotePool remote = createPool(getName("dead", pool), pool, 1, proxy.getPort());
    awaitSuccess(remote, "SELECT 1");
    remote.assertSucceeds("hold", "");
    proxy.blackHoleOpenConnections();
    assertThat(remote.assertTimesOut("execute-held", "SELECT 1")).contains(TIMEOUT_MESSAGE);
    remote.run("close", "");
    awaitSuccess(remote, "SELECT 1");
  }

  /** The pool resets the connection when it is returned, which stalls. */
  @Test
  void agroalReplacesAConnectionThatIsReturnedOnADeadLink() {
    FaultInjectingProxy proxy = startProxy();
    RemotePool remote =
        createPool(getName("slow", Pool.AGROAL) + "_reset", Pool.AGROAL, 1, proxy.getPort());
    awaitSuccess(remote, "SELECT 1");
    remote.assertSucceeds("hold", "");
    remote.assertSucceeds("begin", "");
    remote.assertSucceeds("execute-held", "SELECT 1");
    proxy.blackHoleOpenConnections();
    remote.run("close", "");
    awaitSuccess(remote, "SELECT 1");
  }

  /** An embedded database has no socket, and {@code SLEEP} ignores the cancellation. */
  @ParameterizedTest
  @EnumSource
  void abortedConnectionIsReplaced(Pool pool) {
    String name = getName("embedded", pool);
    RemotePool remote = new RemotePool(name, "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1");
    remote.assertSucceeds("create", pool + " 1 " + remote.url);
    awaitSuccess(remote, "CREATE ALIAS IF NOT EXISTS SLEEP FOR 'java.lang.Thread.sleep(long)'");
    remote.run("execute", "SELECT SLEEP(1500)");
    assertThat(awaitSuccess(remote, "SELECT 1")).isEqualTo("1");
  }

  /** Depending on the pool, the caller's thread validates, connects or executes. */
  @ParameterizedTest
  @EnumSource
  void everyCallToAHungServerTimesOut(Pool pool) {
    FaultInjectingProxy proxy = startProxy();
    RemotePool remote = createPool(getName("hung", pool), pool, 1, proxy.getPort());
    awaitSuccess(remote, "SELECT 1");
    proxy.setResponseDelay(Duration.ofHours(1));
    for (int i = 0; i < 2; i++) {
      assertThat(remote.assertTimesOut("execute", "SELECT 1"))
          .contains("Weir rule '" + remote.name + "'", "interrupted=false");
    }
  }

  /** Agroal, and Tomcat's pool with no initial connections, do not connect while they start. */
  @ParameterizedTest
  @EnumSource(names = {"HIKARI", "DBCP", "TOMCAT_DBCP"})
  void borrowBehindAHungPoolStartTimesOut(Pool pool) {
    FaultInjectingProxy proxy = startProxy();
    proxy.setResponseDelay(Duration.ofHours(1));
    RemotePool remote = createPool(getName("start", pool), pool, 1, proxy.getPort());
    List<CompletableFuture<TestResponse>> borrows =
        List.of(remote.runAsync("execute", "SELECT 1"), remote.runAsync("execute", "SELECT 1"));
    awaitPolling().until(() -> borrows.stream().anyMatch(CompletableFuture::isDone));

    proxy.dropAllConnections();
    assertThat(borrows)
        .map(borrow -> borrow.join().body())
        .allMatch(error -> error.contains("Weir rule '" + remote.name + "'"))
        .anyMatch(error -> error.contains(TIMEOUT_MESSAGE));
    proxy.clearFaults();
    awaitSuccess(remote, "SELECT 1");
  }

  @ParameterizedTest
  @EnumSource
  void lostConnectionOpensTheBreakerAndAProbeClosesIt(Pool pool) {
    FaultInjectingProxy proxy = startProxy();
    RemotePool remote = createPool(getName("breaker", pool), pool, 1, proxy.getPort());
    loseConnection(remote, proxy);
    String label = "(127.0.0.1:" + proxy.getPort() + " " + remote.name + ")";
    app.awaitStderr(label + " is open");
    // A new pool, since without validation some pools never replace a lost connection.
    remote.assertSucceeds("create", pool + " 1 " + remote.url);
    awaitSuccess(remote, "SELECT 1");
    app.awaitStderr(label + " is closed");
  }

  @ParameterizedTest
  @EnumSource
  void eachDatabaseHasItsOwnBreaker(Pool pool) {
    FaultInjectingProxy proxy = startProxy();
    RemotePool failing = createPool(getName("tenant", pool) + "a", pool, 1, proxy.getPort());
    loseConnection(failing, proxy);
    assertThat(failing.assertFails("execute", "SELECT 1")).contains("circuit breaker is open");
    createPool(getName("tenant", pool) + "b", pool, 1, proxy.getPort())
        .assertSucceeds("execute", "SELECT 1");
  }

  @ParameterizedTest
  @EnumSource
  void shadowRuleOnlyReports(Pool pool) {
    RemotePool remote = createPool("shadow", pool, 1);
    remote.assertSucceeds("execute", "SELECT 1");
    app.awaitStderr("Rule " + remote.name + " would have refused 1 call");
    awaitPolling()
        .untilAsserted(() -> {
          // Borrows are sampled while other tests make many.
          remote.assertSucceeds("execute", "SELECT 1");
          assertThat(fetchAdmin("/status"))
              .containsPattern("\"databases\":[^]]*/" + Pattern.quote(remote.name + "\""));
        });
  }

  @ParameterizedTest
  @EnumSource
  void databaseWithNoRuleIsInTheCoverageReport(Pool pool) {
    app.awaitAdminPort();
    RemotePool remote = createPool("unguarded", pool, 1);
    remote.assertSucceeds("execute", "SELECT 1");
    String address = "127.0.0.1:" + server.getPort() + "/" + remote.name;
    awaitPolling()
        .untilAsserted(() ->
            assertThat(fetchAdmin("/status"))
                .containsPattern("\"unguardedDatabases\":[^]]*" + Pattern.quote(address + "\"")));
  }

  final RemotePool createPoolWith(String command, String name) {
    RemotePool remote = new RemotePool(name, server.createDatabase(name, server.getPort()));
    remote.assertSucceeds(command, remote.url);
    return remote;
  }

  private void loseConnection(RemotePool remote, FaultInjectingProxy proxy) {
    remote.assertSucceeds("hold", "");
    proxy.dropAllConnections();
    assertThat(remote.assertFails("execute-held", "SELECT 1")).contains("Weir rule", "failed");
    remote.run("close", "");
    proxy.clearFaults();
  }

  /** Retries, because a timeout may also end a first connection on a loaded machine. */
  private static String awaitSuccess(RemotePool remote, String sql) {
    return awaitPolling()
        .until(() -> remote.run("execute", sql), response -> response.status() == 200)
        .body();
  }

  private static ConditionFactory awaitPolling() {
    return await().pollInSameThread().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(60));
  }

  /** No name is a prefix of another. */
  private static String getName(String scenario, Pool pool) {
    return scenario + "_" + pool.name().toLowerCase(Locale.ROOT).replace("_", "") + "_db";
  }

  private RemotePool createPool(String scenario, Pool pool, int size) {
    return createPool(getName(scenario, pool), pool, size, server.getPort());
  }

  private RemotePool createPool(String name, Pool pool, int size, int port) {
    RemotePool remote = new RemotePool(name, server.createDatabase(name, port));
    remote.assertSucceeds("create", pool + " " + size + " " + remote.url);
    return remote;
  }

  private FaultInjectingProxy startProxy() {
    FaultInjectingProxy proxy = FaultInjectingProxy.start(server.getPort());
    proxies.add(proxy);
    return proxy;
  }

  private String fetchAdmin(String path) {
    return new TestHttpClient(app.awaitAdminPort()).get(path).body();
  }

  /** A pool in the application, which {@link PoolApp}'s commands use. */
  final class RemotePool {
    private final String name;
    private final String url;

    private RemotePool(String name, String url) {
      this.name = name;
      this.url = url;
    }

    CompletableFuture<TestResponse> runAsync(String command, String argument) {
      return app.getHttpClient().sendAsync("POST", "/" + command + "/" + name, argument);
    }

    TestResponse run(String command, String argument) {
      return app.getHttpClient().send("POST", "/" + command + "/" + name, argument);
    }

    String assertSucceeds(String command, String argument) {
      return assertStatus(run(command, argument), 200);
    }

    String assertFails(String command, String argument) {
      return assertStatus(run(command, argument), 500);
    }

    String assertTimesOut(String command, String argument) {
      long startNanos = System.nanoTime();
      String error = assertFails(command, argument);
      assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
          .as(error)
          .isBetween(TIMEOUT.minusMillis(50), Duration.ofSeconds(30));
      return error;
    }

    private String assertStatus(TestResponse response, int expectedStatus) {
      assertThat(response.status()).as("%s: %s", name, response.body()).isEqualTo(expectedStatus);
      return response.body();
    }
  }
}
