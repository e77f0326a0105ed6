package dev.weir.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.jdbc.boot.OrdersApp;
import dev.weir.harness.ForkedProcess;
import dev.weir.harness.JvmBuilder;
import dev.weir.harness.TestHttpClient;
import dev.weir.harness.TestHttpClient.TestResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Slows, hangs and stops PostgreSQL under a Spring Boot application with the default pool. */
@Tag("slow")
class SpringBootOutageIT {
  private static final int SERVER_THREAD_COUNT = 16;
  private static final String SESSIONS_QUERY =
      "SELECT string_agg(pid::text, ',' ORDER BY pid) FROM pg_stat_activity"
          + " WHERE datname = 'orders' AND backend_type = 'client backend'";

  /** The rule's timeout, the second that a dead link adds, and a margin for a loaded machine. */
  private static final Duration MAX_LATENCY = Duration.ofSeconds(1 + 1 + 7);

  private static final String RULES =
      """
      admin: {port: 0}
      rules:
        - name: orders-db
          jdbc: 127.0.0.1/orders
          timeout: 1s
          concurrency: 8
          breaker: {min-calls: 5, open-for: 1s}
      """;

  @Test
  void databaseOutagesGive503AndEndByThemselves() throws IOException {
    try (PostgresServer postgres = new PostgresServer();
        ForkedProcess app = startApplication(postgres, RULES, SERVER_THREAD_COUNT)) {
      TestHttpClient http = app.getHttpClient();
      postgres.stop();
      assertUnavailable(http, "SELECT 1", "stopped before the pool's start");
      postgres.restart();
      awaitRecovery(http);
      assertThat(postSql(http, "/transaction", "CREATE TABLE t (id INT PRIMARY KEY)").status())
          .isEqualTo(200);
      for (int i = 0; i < 20; i++) {
        assertThat(postSql(http, "/transaction", "INSERT INTO t VALUES (1), (1)").status())
            .isEqualTo(500);
        assertThat(postSql(http, "/query", "SELEKT 1").status()).isEqualTo(500);
      }
      String sessionIds =
          await()
              .until(
                  () -> postSql(http, "/query", SESSIONS_QUERY).body(),
                  ids -> ids.matches("\\d+(,\\d+){3}"));

      assertUnavailable(http, postgres.getSlowQuery(), "slowed");
      app.awaitStderr("is open");
      awaitRecovery(http);
      assertThat(postSql(http, "/query", SESSIONS_QUERY).body()).isEqualTo(sessionIds);

      assertThat(postgres.getLog()).doesNotContain("GSS", "startup packet");

      postgres.signalAllProcesses("STOP");
      assertUnavailable(http, "SELECT 1", "hung");
      postgres.signalAllProcesses("CONT");
      awaitRecovery(http);

      postgres.stop();
      assertUnavailable(http, "SELECT 1", "stopped");
      postgres.restart();
      awaitRecovery(http);

      assertThat(app.readMetric("weir_faults_total")).isZero();
      assertThat(app.getStderr()).doesNotContain(DatabaseServer.PASSWORD);
    }
  }

  @Test
  void leakedConnectionExemptsNoLaterRequestOnItsThread() throws IOException {
    String rules = "rules: [{name: orders-db, jdbc: 127.0.0.1/orders, limit: 1/h}]";
    try (PostgresServer postgres = new PostgresServer();
        ForkedProcess app = startApplication(postgres, rules, 1)) {
      assertThat(postSql(app.getHttpClient(), "/leak", "").status()).isEqualTo(200);
      assertThat(postSql(app.getHttpClient(), "/query", "SELECT 1").status()).isEqualTo(503);
    }
  }

  /** Sends bursts of more requests than the server has threads. */
  private static void assertUnavailable(TestHttpClient http, String sql, String phase) {
    Duration maxLatency = Duration.ZERO;
    for (int burst = 0; burst < 3; burst++) {
      long startNanos = System.nanoTime();
      List<CompletableFuture<TestResponse>> responses =
          IntStream.range(0, 2 * SERVER_THREAD_COUNT)
              .mapToObj(index ->
                  http.sendAsync(
                      "POST",
                      index % 2 == 0 ? "/query" : "/transaction",
                      sql,
                      "Content-Type",
                      "text/plain"))
              .toList();
      assertThat(http.get("/catalog").body()).isEqualTo("kettle");
      assertThat(responses).as(phase).map(response -> response.join().status()).containsOnly(503);
      Duration latency = Duration.ofNanos(System.nanoTime() - startNanos);
      maxLatency = Collections.max(List.of(maxLatency, latency));
    }
    System.out.println("Longest burst with PostgreSQL " + phase + ": " + maxLatency);
    assertThat(maxLatency).as(phase).isLessThan(MAX_LATENCY);
  }

  private static void awaitRecovery(TestHttpClient http) {
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() ->
            IntStream.range(0, 20)
                .allMatch(index -> postSql(http, "/query", "SELECT 1").status() == 200));
  }

  private static TestResponse postSql(TestHttpClient http, String path, String sql) {
    return http.send("POST", path, sql, "Content-Type", "text/plain");
  }

  private static ForkedProcess startApplication(
      PostgresServer postgres, String rules, int threadCount) {
    return JvmBuilder.of(OrdersApp.class)
        .libraries(
            "org.springframework.boot:spring-boot-starter-webmvc:4.2.1",
            "org.springframework.boot:spring-boot-starter-jdbc:4.2.1",
            PostgresServer.DRIVER_COORDINATES)
        .arguments(
            "--server.port=0",
            "--server.address=127.0.0.1",
            "--server.tomcat.threads.max=" + threadCount,
            "--spring.datasource.url=" + postgres.createDatabase("orders", postgres.getPort()),
            "--spring.datasource.hikari.maximum-pool-size=4")
        .rules(rules)
        .start();
  }
}
