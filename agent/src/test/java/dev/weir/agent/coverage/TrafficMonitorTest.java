package dev.weir.agent.coverage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.engine.EngineFixture;
import dev.weir.rules.engine.FakeRequest;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TrafficMonitorTest {
  private final TrafficMonitor monitor = new TrafficMonitor(List.of());

  @Test
  void routesAreCountedExactlyAtALowRate() {
    IntStream.range(0, 5).forEach(i -> serve("/orders/" + i + "/items/" + i, 200));
    monitor.onTick();
    serve("/orders/9/items/9/", 500);
    serve("/", 200);
    serve("/wp-admin", 404);
    assertThat(monitor.listRoutes())
        .containsExactly(
            new RouteCount("GET", "/orders/{id}/items/{id2}", 6, 5),
            new RouteCount("GET", "/", 1, 1));
  }

  @Test
  void statusThatIsReportedTwiceCountsOnce() {
    IntConsumer statusObserver = monitor.onRequest(FakeRequest.of("/a"));
    statusObserver.accept(200);
    statusObserver.accept(200);
    assertThat(monitor.listRoutes()).extracting(RouteCount::calls).containsExactly(1L);
  }

  @Test
  void idsThatLookLikeWordsAreMergedOnceThereAreMany() {
    for (int i = 0; i < 200; i++) {
      serve("/users/" + toWord(i) + "/cart", 200);
      serve("/users/me", 200);
      monitor.onTick();
    }
    assertThat(monitor.listRoutes())
        .containsExactly(
            new RouteCount("GET", "/users/me", 200, 1),
            new RouteCount("GET", "/users/{id}/cart", 200, 1));
  }

  @Test
  void distinctPathsTakeBoundedMemoryAndLoseNoCall() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      StringBuilder path = new StringBuilder();
      random
          .ints(4, 0, i < 10_000 ? 20 : 200)
          .forEach(index -> path.append('/').append(toWord(index)));
      serve(path.toString(), 200);
      monitor.onTick();
      if (i % 5_000 == 4_999) {
        assertThat(monitor.listRoutes()).hasSizeLessThanOrEqualTo(2 * RouteTree.MAX_NODES);
      }
    }
    assertThat(monitor.listRoutes().stream().mapToLong(RouteCount::calls).sum()).isEqualTo(20_000);
  }

  @Test
  void fewRequestsOfAFloodAreExaminedAndTheirCountIsEstimated() {
    FakeRequest request = FakeRequest.of("/a");
    List<IntConsumer> samples =
        IntStream.range(0, 200_000)
            .mapToObj(i -> monitor.onRequest(request))
            .filter(Objects::nonNull)
            .toList();
    samples.forEach(sample -> sample.accept(200));
    assertThat(samples).hasSizeLessThan(1_000);
    assertThat(monitor.listRoutes().get(0).calls()).isBetween(80_000L, 400_000L);
  }

  @Test
  void reloadKeepsTheRoutesUnlessItMasksAVariable() {
    serve("/feeds/swordfish", 200);
    reloadRule("inbound: /feeds/**");
    assertThat(monitor.listRoutes()).hasSize(1);
    reloadRule("inbound: '/feeds/{name}', key: 'path:name'");
    serve("/feeds/swordfish", 200);
    assertThat(monitor.listRoutes()).containsExactly(new RouteCount("GET", "/feeds/{id}", 1, 1));
  }

  private void reloadRule(String entries) {
    monitor.onRulesReloaded(
        EngineFixture.parseRules("rules: [{name: a, limit: 1/s, " + entries + "}]").rules());
  }

  private void serve(String path, int status) {
    monitor.onRequest(FakeRequest.of(path)).accept(status);
  }

  private static String toWord(int index) {
    String letters = "bcdfghklmnprstvw";
    return letters.charAt(index / 16) + "o" + letters.charAt(index % 16) + "a";
  }
}
