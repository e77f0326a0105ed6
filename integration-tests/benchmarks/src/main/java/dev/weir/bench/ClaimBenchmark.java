package dev.weir.bench;

import dev.weir.harness.JvmBuilder;
import dev.weir.testing.redis.RedisServer;
import java.util.LinkedHashMap;
import java.util.Map;

/** Compares a rule whose key is a claim with the same rule on {@code user}. */
final class ClaimBenchmark {
  private static final int KEY_COUNT = 100;
  private static final String RULES =
      """
      rules:
        - {name: a, inbound: /a, key: user, limit: 1000000000/s}
        - {name: b, inbound: /b, key: "claim:tenant", limit: 1000000000/s}
      """;

  private ClaimBenchmark() {}

  static void run(RedisServer redis) {
    Map<String, WrkLoadDriver> drivers = new LinkedHashMap<>();
    drivers.put("key: user", new WrkLoadDriver("/a", KEY_COUNT));
    drivers.put("key: claim:tenant", new WrkLoadDriver("/b", KEY_COUNT));
    RuleComparison.run(
        "Tomcat under wrk, with Spring Security's JWT principal",
        ClaimBenchmark::createServer,
        drivers,
        redis);
  }

  private static JvmBuilder createServer() {
    return HookCases.createFixtureJvm(
            "deployments",
            "jwt.PreauthenticatedTomcat",
            HookCases.TOMCAT,
            "org.springframework.security:spring-security-oauth2-resource-server:7.2.1",
            "org.springframework.security:spring-security-oauth2-jose:7.2.1")
        .rules(RULES);
  }
}
