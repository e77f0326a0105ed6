package dev.weir.rules.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RouteHashTest {
  @Test
  void ignoresOnlySegmentsThatHaveADigit() {
    assertThat(hashRoute("/jobs/17/wait"))
        .isEqualTo(hashRoute("/jobs/a93f/wait"))
        .isNotIn(hashRoute("/jobs/17"), hashRoute("/jobs/17/log"), hashRoute("/jobs/all/wait"));
  }

  private static int hashRoute(String path) {
    return ConcurrencyGuard.hashRoute(FakeRequest.of(path));
  }
}
