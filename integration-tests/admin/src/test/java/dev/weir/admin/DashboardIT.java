package dev.weir.admin;

import static dev.weir.admin.AdminFixtures.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.ForkedProcess;
import dev.weir.harness.StubUpstreamServer;
import dev.weir.testing.redis.ProcessSignals;
import dev.weir.testing.redis.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.logging.Level;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;

/** Tests the dashboard in headless Chromium. */
@Tag("slow")
class DashboardIT {
  private static final String HTML_PAYLOAD = "<img src=x onerror=alert(1)>";
  private static final String RULES =
      """
      admin: {port: 0, token: sesame}
      rules:
        - {name: users, inbound: '/users/{id}', key: 'path:id', limit: 1/h, show-keys: true}
        - {name: bank, outbound: 127.0.0.1/pay, breaker: {min-calls: 2, open-for: 1h}}
      """;

  private static ChromeDriver browser;
  private ForkedProcess app;

  @BeforeAll
  static void startBrowser() {
    browser = startChromium();
  }

  @AfterAll
  static void quitBrowser() {
    Optional.ofNullable(browser).ifPresent(ChromeDriver::quit);
  }

  @BeforeEach
  void openDashboard() {
    app = AdminFixtures.startTestApp(RULES);
    setViewportWidth(1400);
    browser.manage().logs().get("browser"); // Discards the previous test's entries.
    browser.get("http://me:sesame@127.0.0.1:" + app.awaitAdminPort() + "/");
    awaitText("#connection", "Live");
  }

  @AfterEach
  void closeDashboard() {
    browser.get("about:blank");
    Optional.ofNullable(app).ifPresent(ForkedProcess::close);
  }

  @Test
  void showsOpenBreakerAndRendersHtmlInKeysAsText() {
    try (StubUpstreamServer upstream =
        StubUpstreamServer.start()
            .stubResponses(
                "/pay", StubUpstreamServer.respondWith(200), StubUpstreamServer.respondWith(500))) {
      app.getHttpClient().get("/?call=" + upstream.getUrl("/pay"));
      awaitText(".breaker .badge", "closed");
      app.getHttpClient().get("/?call=" + upstream.getUrl("/pay"));
      awaitText(".breaker", "bank", "open", "Opened: ");
    }
    app.getHttpClient().getStatuses("/users/%3Cimg%20src=x%20onerror=alert(1)%3E", 3);
    awaitText(".bar", HTML_PAYLOAD, "2");
    assertThat(browser.findElements(By.tagName("img"))).isEmpty();
    assertThat(browser.findElements(By.cssSelector(".chart canvas"))).hasSize(2);
    assertNoConsoleWarning();
  }

  @Test
  void showsReloadsAndDisconnection() {
    app.saveRules(RULES + "rulez: 1");
    awaitText("#notices", "The rules file failed to reload", "rules.yaml:5:1", "rulez");
    app.reloadRules(RULES + createRules(100, "{name: extra-%d, inbound: /x, limit: 1/s}"));
    awaitText("#rule-count", "1–24 of 102");
    browser.findElement(By.id("filter")).sendKeys("extra-99");
    awaitText(".rule h3", "extra-99");
    app.close();
    awaitText("#connection", "Disconnected");
  }

  @Test
  void showsNoticesForEvictionsOutagesAndAFullRedis() {
    app.reloadRules(RULES + "max-keys: 1");
    app.getHttpClient().get("/users/a");
    app.getHttpClient().get("/users/b");
    awaitText("#notices", "Weir has evicted 1 key in use.");
    try (RedisServer redis = RedisServer.start("maxmemory-policy volatile-lru")) {
      app.reloadRules(
          RULES + "redis: {url: '" + redis.getUrl() + "', namespace: test, timeout: 20s}");
      awaitText("#tiles", "Up");
      redis.restart();
      awaitText("#notices", "Redis has had 1 outage.");
      awaitText("#tiles", "Up");
      app.getHttpClient().get("/users/c");
      redis.execute("CONFIG", "SET", "maxmemory", "1");
      waitUntilAsserted(() -> {
        app.getHttpClient().get("/users/" + UUID.randomUUID());
        assertThat(browser.findElement(By.id("notices")).getText())
            .contains(
                "Redis is too full for new keys.", "Redis has evicted ", "on-failure has made ");
      });
    }
  }

  @Test
  void redisNoticeSaysWhatHappensToCalls() {
    try (RedisServer redis = RedisServer.start()) {
      app.reloadRules(
          RULES + "redis: {url: '" + redis.getUrl() + "', namespace: test, on-failure: deny}");
      awaitText("#tiles", "Up");
    }
    awaitText("#notices", "Redis is unavailable.", "shared limits refuse every call, with 503");
  }

  @Test
  void filterPutsTheExactNameFirstAndPagesReachEveryRule() {
    app.reloadRules(
        RULES
            + createRules(59, "{name: r%d, inbound: /api/%<d, limit: 1/h}")
            + "  - {name: api, inbound: /other, limit: 1/h}\n");
    awaitText("#rule-count", "1–24 of 62");
    WebElement filter = browser.findElement(By.id("filter"));
    filter.sendKeys("api");
    List<String> names = new ArrayList<>(listRuleNames());
    for (String range : List.of("25–48 of 60", "49–60 of 60")) {
      browser.findElement(By.id("next-page")).click();
      awaitText("#rule-count", range);
      names.addAll(listRuleNames());
    }
    assertThat(names).hasSize(60).doesNotHaveDuplicates().startsWith("api");
    filter.sendKeys(Keys.chord(Keys.CONTROL, "a"), HTML_PAYLOAD);
    awaitText("#no-rules", "No rule matches", HTML_PAYLOAD);
    assertNoConsoleWarning();
  }

  @Test
  void openBreakersAndTheLatestRefusalsGetCardsAndTheBadgeOutlastsTheRate() {
    app.reloadRules(
        RULES
            + createRules(25, "{name: r%d, inbound: /api/%<d, limit: 0/h}")
            + "  - {name: broken, inbound: /broken, breaker: {state: open}}\n");
    IntStream.range(0, 24).forEach(i -> app.getHttpClient().getStatuses("/api/" + i, 3));
    awaitText("#tiles", "Refused\n0/s\n72 decisions");
    waitUntilAsserted(
        () -> assertThat(listRuleNames()).startsWith("broken").doesNotContain("users"));
    // Waits for a later sample than the one that saw those refusals.
    waitUntilAsserted(() ->
        assertThat(
                runScript(
                    """
                    return fetch(location.origin + '/status').then((response) => response.json())
                      .then(({ time, rules }) => time - rules[25].lastRefusedAt > 2500);
                    """))
            .isEqualTo(true));
    app.getHttpClient().get("/api/24");
    waitUntilAsserted(() -> assertThat(listRuleNames()).startsWith("broken").contains("r24"));
    browser.findElement(By.id("filter")).sendKeys("r24");
    awaitText(".rule", "refusing", "Refused\n0/s1 total");
  }

  @Test
  void breakersShowWhatCallersGet() {
    String rules =
        """
        admin: {port: 0, token: sesame}
        mode: %s
        rules: [{name: orders, inbound: /orders, key: ip, limit: 9/s, breaker: {state: open}, mode: %s}]
        """;
    app.reloadRules(rules.formatted("enforce", "enforce"));
    awaitText("#tiles", "Breakers\n1 open");
    awaitText("#breakers", "orders\nopen", "Forced open");
    awaitText(".rule", "breaker open");
    assertThat(app.getHttpClient().get("/orders").status()).isEqualTo(503);

    app.reloadRules(rules.formatted("enforce", "10%"));
    awaitText(".rule", "10% of keys", "breaker open");
    awaitText("#breakers", "Enforced for 10% of keys.");

    app.reloadRules(rules.formatted("shadow", "10%"));
    awaitText("#notices", "No rule is enforced.", "mode: shadow");
    awaitText("#tiles", "Breakers\n0 open", "1 would be open");
    awaitText("#breakers", "would be open", "Calls pass");

    app.reloadRules(rules.formatted("enforce", "off"));
    awaitText("#breakers", "Off, so calls pass\norders");
    awaitText("#tiles", "Breakers\n0 open");
    assertThat(browser.findElements(By.cssSelector(".badge.error"))).isEmpty();
    assertThat(app.getHttpClient().get("/orders").status()).isEqualTo(200);
  }

  @Test
  void errorsKeepTheirScrollPositionAndSelection() {
    app.saveRules(RULES + createRules(57, "{name: r%d, inbound: /x, limit: none}"));
    awaitText("#notices", "failed to reload", "with 57 errors");
    String title = browser.findElement(By.cssSelector("#notices b")).getText();
    runScript(
        """
        const errors = document.querySelector('#notices pre');
        errors.scrollTop = 100;
        getSelection().setBaseAndExtent(errors.firstChild, 0, errors.firstChild, 30);
        """);
    waitUntilAsserted(() ->
        assertThat(browser.findElement(By.cssSelector("#notices b")).getText())
            .isNotEqualTo(title));
    assertThat(
            runScript(
                "return [document.querySelector('#notices pre').scrollTop, String(getSelection()).length]"))
        .isEqualTo(List.of(100L, 30L));
    app.saveRules(RULES + "include: ['" + HTML_PAYLOAD + "']");
    awaitText("#notices", HTML_PAYLOAD);
    assertThat(browser.findElements(By.tagName("img"))).isEmpty();
  }

  @Test
  void cardsAndListsShowSettingsCausesBansRoutesAndFiles() throws IOException {
    Files.writeString(app.getWorkingDirectory().resolve("plans.csv"), "key,plan\na,pro\nb,free\n");
    Files.writeString(
        app.getWorkingDirectory().resolve("base.yaml"),
        "rules: [{name: db, jdbc: 'db.internal/orders', timeout: 2s}]");
    app.reloadRules(
        """
        admin: {port: 0, token: sesame}
        include: [base.yaml]
        lookups: {plan: {file: plans.csv, by: 'header:X-Key'}}
        rules:
          - name: api
            inbound: /api/**
            key: header:X-Key
            show-keys: true
            when: {header:X-Tag: '%s'}
            limit:
              - {rate: 1/h, burst: 2, ban: 2h}
              - {rate: 50/month, time-zone: Europe/Berlin, overrides-by: 'lookup:plan', overrides: {pro: 900/month}}
            concurrency: {max: 5, wait: 100ms, high-priority: {path: /api/pay}}
          - {name: rates, outbound: 127.0.0.1/rates, retry: true}
        """
            .formatted(HTML_PAYLOAD));
    try (StubUpstreamServer upstream =
        StubUpstreamServer.start()
            .stubResponses(
                "/rates",
                StubUpstreamServer.respondWith(503),
                StubUpstreamServer.respondWith(200))) {
      app.getHttpClient().get("/orders/17?call=" + upstream.getUrl("/rates"));
    }
    awaitText("#coverage", "GET /orders/{id}\n1 call", "Rules that never matched\ndb");
    app.getHttpClient().getStatuses("/api/x", 1_236, "X-Key", "a", "X-Tag", HTML_PAYLOAD);
    awaitText(
        "#rules",
        "1,234 total",
        "limit 1/h, burst 2, ban 2h",
        "limit 50/month, renews in ",
        "(Europe/Berlin)",
        "when header:x-tag is " + HTML_PAYLOAD,
        "queue for 100ms",
        "high priority when path is /api/pay",
        "Ban (api-1h)\n1,234",
        "Latest bans\na\nbanned for 1 h 5",
        "Overrides of 50/month by lookup:plan\npro\n900/month",
        "1 retried",
        "jdbc db.internal");
    awaitText("#files", "rules.yaml\nIncluded files", "base.yaml", "lookup:plan\n2 keys");
    assertThat(browser.findElements(By.tagName("img"))).isEmpty();
    assertNoConsoleWarning();
  }

  @Test
  void showsQueuedCallsUnguardedHostsAndCoverageGaps() {
    app.reloadRules(
        """
        admin: {port: 0, token: sesame}
        rules: [{name: slow, inbound: /slow, key: ip, concurrency: {max: 1, wait: 1min}}]
        """);
    try (StubUpstreamServer upstream =
        StubUpstreamServer.start()
            .stubResponses(
                "/slow",
                StubUpstreamServer.respondAfter(
                    Duration.ofMinutes(1), StubUpstreamServer.respondWith(200)))) {
      app.getHttpClient().getConcurrently("/slow?call=" + upstream.getUrl("/slow"), 3);
      awaitText(".rule", "1 in flight, 2 queued");
      awaitText("#coverage", "Hosts called with no rule\n127.0.0.1:" + upstream.getPort());
    }
    app.reloadRules(RULES + "  - {name: login, inbound: /login, key: ip, limit: 1000/s}");
    waitUntilAsserted(() -> {
      app.getHttpClient().get("/login", "X-Forwarded-For", "203.0.113.7");
      assertThat(browser.findElement(By.id("notices")).getText())
          .contains("Some calls are not guarded", "trusted-proxies");
    });
  }

  @Test
  void phoneHasNoHorizontalOverflowAndTheTileLinksToTheBreakers() {
    setViewportWidth(360);
    app.reloadRules(
        RULES + createRules(60, "{name: r%d, inbound: /" + "x".repeat(200) + "%<d, limit: 1/h}"));
    awaitText("#rule-count", "of 62");
    assertThat(runScript("return document.documentElement.scrollWidth <= innerWidth"))
        .isEqualTo(true);
    browser.findElement(By.linkText("Breakers")).click();
    waitUntilAsserted(() ->
        assertThat((Long) runScript("return Math.round(breakers.getBoundingClientRect().top)"))
            .isBetween(56L, 700L));
  }

  @Test
  void pausedJvmIsShownAsStaleBeforeTheRequestTimesOut() {
    ProcessSignals.sendSignal("STOP", app.getPid());
    try {
      awaitText("#connection", "Stale");
      awaitText("#connection-notice", "The JVM has not responded");
    } finally {
      ProcessSignals.sendSignal("CONT", app.getPid());
    }
    awaitText("#connection", "Live");
    waitUntilAsserted(
        () -> assertThat(browser.findElement(By.id("connection-notice")).getText()).isEmpty());
  }

  private static String createRules(int count, String template) {
    return IntStream.range(0, count)
        .mapToObj(("  - " + template + "\n")::formatted)
        .collect(Collectors.joining());
  }

  private static List<String> listRuleNames() {
    Object names =
        runScript("return [...document.querySelectorAll('.rule h3')].map((h3) => h3.textContent)");
    return ((List<?>) names).stream().map(String::valueOf).toList();
  }

  private static Object runScript(String script) {
    return browser.executeScript(script);
  }

  private static void setViewportWidth(int width) {
    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", false));
  }

  private static void assertNoConsoleWarning() {
    assertThat(browser.manage().logs().get("browser").getAll())
        .filteredOn(entry -> entry.getLevel().intValue() >= Level.WARNING.intValue())
        .extracting(LogEntry::getMessage)
        .isEmpty();
  }

  private void awaitText(String selector, String... expectedTexts) {
    waitUntilAsserted(() ->
        assertThat(browser.findElement(By.cssSelector(selector)).getText())
            .contains(expectedTexts));
  }

  private static ChromeDriver startChromium() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(
                Executables.findOnPath("chromium", "chromium-browser", "google-chrome").toFile())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--window-size=1400,1000");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    return new ChromeDriver(
        new ChromeDriverService.Builder()
            .usingDriverExecutable(Executables.findOnPath("chromedriver").toFile())
            .build(),
        options);
  }
}
