package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.shop.Shop;
import dev.weir.harness.TestHttpClient.TestResponse;
import dev.weir.servers.RequestEnding.ClientBehavior;
import dev.weir.servers.RequestEnding.Verdict;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The additional behaviour that every servlet container must have. */
abstract class ServletContract extends ServerContract implements ServletBodyContract {

  @Override
  Stream<RequestEnding> streamEndings() {
    return Stream.concat(
        super.streamEndings(),
        Stream.of(
            RequestEnding.ofResponse("throw-mapped", 404, Verdict.SUCCESS),
            RequestEnding.ofResponse("send-error", 404, Verdict.SUCCESS),
            RequestEnding.ofResponse("reset&arg=500", 500, Verdict.FAILURE),
            RequestEnding.ofResponse("dispatch&arg=throw", 500, Verdict.FAILURE),
            RequestEnding.ofResponse("dispatch&arg=flush-throw", 200, Verdict.SUCCESS),
            RequestEnding.ofDisconnect(
                "async-read", ClientBehavior.CLOSE_DURING_UPLOAD, Verdict.CLIENT_LEFT)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "reset&arg=200",
        "throw-mapped",
        "dispatch&arg=throw",
        "send-error",
        "send-unmapped-error"
      })
  void containerKeepsEachQuotaHeaderOnce(String action) {
    assertEachQuotaHeaderOnce(action);
  }

  @ParameterizedTest
  @CsvSource({
    "forward, 200, ok",
    "include, 200, ok",
    "send-error, 404, error page",
    "dispatch, 200, ok"
  })
  void chargesOnceAcrossMultipleDispatches(String action, int status, String body) {
    for (int remaining = 2; remaining >= 0; remaining--) {
      TestResponse response = http.get("/shop/x?arg=ok&action=" + action, "X-Case", action);
      assertThat(response.status()).isEqualTo(status);
      assertThat(response.body()).isEqualTo(body);
      assertThat(response.header("RateLimit"))
          .matches("\"any-path\";r=" + remaining + ";t=\\d+;a=" + remaining + ";w=\\d+");
    }
    TestResponse refused = http.get("/shop/x?arg=ok&action=" + action, "X-Case", action);
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.body()).as("not the application's page for 429").contains("any-path");
  }

  @Test
  void chargesAUserOnceAcrossAForward() {
    assertThat(http.getStatuses("/shop/by-user?action=forward", 2, "X-User", "di"))
        .containsExactly(200, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"delay", "throw"})
  void reportsTheOutcomeAfterASecondAsyncCycle(String secondAction) {
    assertBreakerOpensAfterFourFailures(
        "action=dispatch&arg=" + secondAction, "second-cycle-" + secondAction);
  }

  /** Runs last, because the delayed requests block their threads until the server stops. */
  @Test
  @Order(Integer.MAX_VALUE)
  void delayedRequestsBlockAtMostHalfOfTheWorkerThreads() {
    assertThat(http.get("/shop/queue").status()).isEqualTo(200);
    List<CompletableFuture<TestResponse>> responses =
        http.getConcurrently("/shop/queue", Shop.THREAD_COUNT / 2 + 3);
    await().until(() -> responses.stream().filter(Future::isDone).count() >= 3);

    assertThat(http.get("/shop/x").status()).isEqualTo(200);
    assertThat(responses.stream().filter(Future::isDone).map(response -> response.join().status()))
        .containsExactly(429, 429, 429);
  }
}
