package dev.weir.commands;

import static dev.weir.commands.CommandRunner.createCommand;
import static dev.weir.commands.CommandRunner.runExpectingFailure;
import static dev.weir.commands.CommandRunner.runExpectingSuccess;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.JvmBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExplainIT {
  private static final String RULES =
      """
      trusted-proxies: 10.0.0.0/8
      rules:
        - name: api
          inbound: /api/**
          unless: {path: /api/health}
          key: header:X-Api-Key
          limit: {rate: 100/s, overrides: {gold: 500/s}, cost: {POST /api/export: 10}}
        - {name: login, inbound: POST /login, key: ip, limit: 5/min}
        - {name: vendor, outbound: "https://*.vendor.test/v1/**", breaker: true}
        - {name: orders-db, jdbc: "db.test:5432/orders", timeout: 2s, breaker: true}
        - {name: audit-db, jdbc: "*.test/audit_*", concurrency: 5}
      """;

  @Test
  void showsKeyAndLimitOfAMatchAndTheReasonForEachMismatch() {
    assertThat(
            runExpectingSuccess(
                createExplainCommand(
                    "post", "http://shop.test/x/../%61pi/export?a=1", "-H", "x-api-key: gold")))
        .containsSubsequence(
            "POST /api/export",
            "Matching rules:",
            "key: gold (logged as sha256:",
            "500/s for this key",
            "costs 10",
            "do not match",
            "login: POST /login: the path differs",
            "vendor: it guards outbound calls");
  }

  @Test
  void readsAFieldOfTheBody() {
    String rules = "rules: [{name: a, inbound: /a, key: 'json:/user', limit: 1/s}]";
    assertThat(
            runExpectingSuccess(
                createCommand(
                    rules, "explain", "rules.yaml", "POST", "/a", "-d", "{\"user\":\"Ann \"}")))
        .contains("key: ann (logged as");
  }

  @Test
  void resolvesTheClientIpBehindATrustedProxy() {
    assertThat(
            runExpectingSuccess(
                createExplainCommand(
                    "GET", "/api/a", "--ip", "10.0.0.1", "-H", "X-Forwarded-For: 203.0.113.7")))
        .contains("key: 203.0.113.7 (no header:x-api-key)");
  }

  @Test
  void explainsAJdbcUrlWithoutShowingItsPassword() {
    assertThat(
            runExpectingSuccess(
                createExplainCommand("jdbc:postgresql://DB.test/orders?password=hunter2")))
        .containsSubsequence(
            "database db.test:5432/orders",
            "Matching rules:",
            "orders-db",
            "do not match",
            "audit-db: *.test/audit_*: the database differs")
        .doesNotContain("hunter2");
  }

  @Test
  void checkDescribesAJdbcRule() {
    assertThat(runExpectingSuccess(createCommand(RULES, "check", "rules.yaml")))
        .containsSubsequence(
            "Guards connections borrowed for the database db.test:5432/orders.",
            "A breaker for each database opens",
            "A failure is a timeout, a lost connection or a lack of resources.",
            "and each statement, time out after 2s.");
  }

  @Test
  void noMatchExitsWithStatusZero() {
    assertThat(runExpectingSuccess(createExplainCommand("GET", "/api/health/")))
        .contains("No rule matches", "\"unless\" matches: path is /api/health");
  }

  @Test
  void explainsAnOutboundCall() {
    assertThat(
            runExpectingSuccess(
                createExplainCommand("GET", "https://EU.vendor.test/v1/rates", "--outbound")))
        .containsSubsequence(
            "Matching rules:", "vendor", "do not match", "api: it guards inbound requests");
  }

  @ParameterizedTest
  @CsvSource({
    "/api GET, METHOD is",
    "GET ftp://a.test/, URL must",
    "GET http://a.test:port/, URL must",
    "GET a.test:123456/, URL must",
    "GET a.test:65536/, URL must",
    "GET a.test:+80/, URL must",
    "GET a.test:-80/, URL must",
    "GET /api --outbound, URL must",
    "GET / -H no-colon, A header is",
    "GET / --ip localhost, --ip takes"
  })
  void invalidArgumentIsAUsageError(String commandLine, String expectedMessage) {
    assertThat(runExpectingFailure(2, createExplainCommand(commandLine.split(" "))))
        .startsWith(expectedMessage);
  }

  private static JvmBuilder createExplainCommand(String... arguments) {
    return createCommand(RULES, "explain", "rules.yaml").arguments(arguments);
  }

  @Test
  void showsTheTimeoutAndWhetherTheMethodIsRetried() {
    String rules =
        "rules: [{name: a, outbound: a.test, timeout: {idle: 2s, total: 1min}, retry: true}]";
    assertThat(
            runExpectingSuccess(
                createCommand(rules, "explain", "rules.yaml")
                    .arguments("--outbound", "POST", "http://a.test/")))
        .containsSubsequence("timeout: {idle: 2s, total: 1min}", "retry: none", "POST");
  }
}
