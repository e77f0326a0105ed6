package dev.weir.commands;

import static dev.weir.commands.CommandRunner.createCommand;
import static dev.weir.commands.CommandRunner.runExpectingFailure;
import static dev.weir.commands.CommandRunner.runExpectingSuccess;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.JvmBuilder;
import org.junit.jupiter.api.Test;

class CheckIT {
  @Test
  void namesTheClientCertificateWithoutOpeningIt() {
    String rules =
        """
        redis: {url: 'rediss://localhost', namespace: shop, cert-file: tls.crt, key-file: tls.key}
        rules: []
        """;
    assertThat(runExpectingSuccess(createCommand(rules, "check", "rules.yaml")))
        .contains("The TLS client certificate for Redis is tls.crt.");
  }

  @Test
  void describesTheUpperBoundOfEachLimit() {
    String rules =
        """
        rules:
          - {name: a, inbound: /a, key: ip, limit: [{rate: 100/s, burst: 20, wait: 1s}, 10000/day]}
          - {name: b, inbound: /b, key: ip, limit: {rate: 5/15min, algorithm: sliding-log, charge: 401, ban: 1h}}
          - {name: c, outbound: c.test, limit: {rate: 10/s, algorithm: leaky-bucket, queue: 3}}
          - {name: d, inbound: /d, limit: 0/s, mode: off}
          - {name: e, inbound: /e, key: ip, limit: {rate: 9/month, time-zone: Asia/Tokyo}, mode: 10%}
        """;
    assertThat(runExpectingSuccess(createCommand(rules, "check", "rules.yaml")))
        .containsSubsequence(
            "5 rules",
            "at most 120 in any 1s",
            "delayed by up to 1s",
            "at most 20,000 in any 1d",
            "at most 5 in any 15min",
            "with status 401",
            "banned for 1h",
            "At most 10 in any 1s",
            "Off",
            "every call is refused",
            "Enforced for 10% of its keys",
            "aligned to Asia/Tokyo",
            "It renews next at ",
            "-01T00:00+09:00, and then at ",
            "-01T00:00+09:00.");
  }

  @Test
  void describesBreakersConcurrencyTimeoutsAndFallbacks() {
    String rules =
        """
        rules:
          - {name: a, outbound: pay.test, timeout: 2s, breaker: {failure-rate: 25%, slow-call: 1s}, fallback: {status: 200}}
          - {name: b, method: "com.shop.Reports#export", concurrency: 4, fallback: {method: cached}}
          - {name: c, inbound: /**, unless: {path: /health}, concurrency: adaptive, breaker: {state: open}}
          - {name: d, outbound: d.test, timeout: {idle: 3s, total: 1min}, retry: {attempts: 3}, fallback: {for: failure}}
        """;
    assertThat(runExpectingSuccess(createCommand(rules, "check", "rules.yaml")))
        .containsSubsequence(
            "each host and port opens when 25% of at least 20 calls in 10s fail",
            "slower than 1s",
            "over 2s",
            "status 200",
            "At most 4 calls in flight",
            "result of cached",
            "Not when path is /health",
            "from latency",
            "forced open",
            "its body stalls for 3s, or it takes in total over 1min",
            "sent up to 3 times, after an I/O error or a status of 502, 503, 504",
            "A caller whose call fails receives");
  }

  @Test
  void masksSecrets() {
    String rules =
        """
        redis: {url: "redis://:hunter2@127.0.0.1:1", namespace: shop}
        admin: {port: 9464, token: hunter2-hunter2-hunter2}
        rules:
          - name: api
            inbound: /**
            unless: {"header:X-Bypass": hunter2}
            key: header:X-Api-Key
            limit: {rate: 1/s, overrides: {hunter2: 9/s}}
        """;
    assertThat(runExpectingSuccess(createCommand(rules, "check", "rules.yaml")))
        .contains("across all processes", "has the rate 9/s")
        .doesNotContain("hunter2");
  }

  @Test
  void missingFileExitsWithStatusOne() {
    assertThat(runExpectingFailure(1, JvmBuilder.ofWeirCommand("check", "absent.yaml")))
        .contains("absent.yaml", "no such file");
  }
}
