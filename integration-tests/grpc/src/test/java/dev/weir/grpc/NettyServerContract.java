package dev.weir.grpc;

import static io.grpc.Status.Code.CANCELLED;
import static io.grpc.Status.Code.DEADLINE_EXCEEDED;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.grpc.Status.Code.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.Channel;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The behaviour of the servers on which gRPC's hook is the outermost layer. */
abstract class NettyServerContract extends ServerContract {
  /** Returns one connection, and so one event loop, of the server that has a direct executor. */
  final Channel openDirectChannel() {
    return openChannel(
        Integer.parseInt(getApp().awaitStdout(Pattern.compile("direct-port (\\d+)\\R")).group(1)));
  }

  /** Asserts that the event loop serves a call that follows {@code waiting} on its connection. */
  static void assertEventLoopIsFree(Channel direct, TestCall waiting) {
    assertThat(startCall(direct, "control.Shop/Get", "thread").awaitResponse()).contains("ELG");
    assertThat(waiting.hasEnded()).isFalse();
  }

  @Test
  void delayBlocksNoEventLoop() {
    Channel direct = openDirectChannel();
    assertThat(startCall(direct, "in.Delay/Get", "ok").awaitCode()).isEqualTo(OK);

    assertEventLoopIsFree(direct, startCall(direct, "in.Delay/Get", "ok"));
  }

  @Test
  void waitForRedisBlocksNoEventLoop() {
    Channel direct = openDirectChannel();
    getRedis().awaitAgentHeartbeat();
    assertThat(startCall(direct, "in.Shared/Get", "ok", "tenant", "a").awaitCode()).isEqualTo(OK);
    getRedis().pause();
    TestCall waiting;
    try {
      waiting = startCall(direct, "in.Shared/Get", "resumed", "tenant", "b");
      assertEventLoopIsFree(direct, waiting);
    } finally {
      getRedis().resume();
    }

    assertThat(waiting.awaitResponse()).isEqualTo("resumed");
    assertThat(startCall(direct, "in.Shared/Get", "ok", "tenant", "b").awaitCode())
        .isEqualTo(RESOURCE_EXHAUSTED);
  }

  @Test
  void queuedCallsResumeOnTheServersExecutorWithTheirContext() {
    TestCall holder = startCall("in.Queue/Watch", "hold in.Queue");
    holder.awaitMessage();
    TestCall expired =
        new TestCall(
            getChannel(),
            "in.Queue/Get",
            CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.SECONDS));
    TestCall thread = startCall("in.Queue/Get", "thread");
    TestCall failing = startCall("in.Queue/Get", "throw");
    TestCall deadline =
        new TestCall(
                getChannel(),
                "in.Queue/Get",
                CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.HOURS))
            .sendMessage("deadline")
            .halfClose();
    TestCall empty = new TestCall(getChannel(), "in.Queue/Chat", CallOptions.DEFAULT).halfClose();
    assertThat(expired.awaitCode()).isIn(DEADLINE_EXCEEDED, CANCELLED);
    assertThat(thread.hasEnded()).isFalse();

    holder.cancel();

    assertThat(thread.awaitResponse()).isEqualTo("shop-handler");
    assertThat(failing.awaitCode()).isEqualTo(UNKNOWN);
    assertThat(deadline.awaitResponse()).isEqualTo("true");
    assertThat(empty.awaitCode()).isEqualTo(OK);
  }

  @Test
  void userRuleAndFallbackAreReported() {
    assertThat(callForCode("in.User/Get", "ok")).isEqualTo(OK);
    assertThat(callForCode("in.Fallback/Get", "ok")).isEqualTo(RESOURCE_EXHAUSTED);

    assertLoggedOnce("gRPC has no authenticated user");
    assertLoggedOnce("WARN Rule 'in-user' uses user or a claim, and did not apply");
    assertLoggedOnce("`fallback` has no effect on gRPC calls");
  }
}
