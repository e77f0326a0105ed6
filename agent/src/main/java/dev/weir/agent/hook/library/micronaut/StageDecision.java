package dev.weir.agent.hook.library.micronaut;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.CapturedInvocation;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookExecutors;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.PendingAdmission;
import dev.weir.agent.method.EventLoopDetector;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.model.DecisionStage;
import io.micronaut.core.execution.DelayedExecutionFlow;
import io.micronaut.core.execution.ExecutionFlow;
import io.micronaut.core.propagation.PropagatedContext;
import io.micronaut.http.HttpResponse;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The decision on one stage of a request, as a step of Micronaut's flow. It blocks only a worker
 * thread of a server other than Netty.
 */
final class StageDecision {
  /** The status of a request whose client has left. It reaches only the server's logs. */
  private static final int CLIENT_CLOSED_REQUEST = 499;

  private final HookContext context;
  private final InboundRequest inbound;
  private final DecisionStage stage;
  private final Call call;
  private final @Nullable NettyTransport transport;
  private final PendingAdmission pending;

  /** Null if the request has to wait. */
  private final @Nullable Admission immediateAdmission;

  /** Starts deciding {@code call}. */
  StageDecision(
      HookContext context,
      InboundRequest inbound,
      DecisionStage stage,
      Call call,
      @Nullable NettyTransport transport) {
    this.context = context;
    this.inbound = inbound;
    this.stage = stage;
    this.call = call;
    this.transport = transport;
    pending =
        transport != null || EventLoopDetector.isEventLoopThread()
            ? PendingAdmission.decideAsync(context, stage, call)
            : PendingAdmission.decideBlocking(context, stage, call);
    immediateAdmission = pending.getIfDecided();
    if (immediateAdmission != null) {
      recordDecision(immediateAdmission);
    }
  }

  /** Returns true if the request proceeds immediately, so that it needs no {@link #guardFlow}. */
  boolean isAdmitted() {
    return immediateAdmission != null && immediateAdmission.getRefusal() == null;
  }

  /** Invokes a hooked method that returns a flow, and turns its exception into a failed flow. */
  @SuppressWarnings("unchecked") // Each hooked method declares this type.
  static ExecutionFlow<HttpResponse<?>> invokeForFlow(
      CapturedInvocation invocation, Object attachment) {
    try {
      return (ExecutionFlow<HttpResponse<?>>)
          requireNonNull(invocation.invokeWithAttachment(attachment));
    } catch (Throwable thrown) {
      return ExecutionFlow.error(thrown);
    }
  }

  /** Returns the flow of {@code application} once the request is admitted, or of its refusal. */
  ExecutionFlow<HttpResponse<?>> guardFlow(Supplier<ExecutionFlow<HttpResponse<?>>> application) {
    if (immediateAdmission != null) {
      return selectFlow(immediateAdmission, application);
    }
    DelayedExecutionFlow<Optional<Admission>> decided = DelayedExecutionFlow.create();
    ExecutionFlow<HttpResponse<?>> flow =
        decided.flatMap(admission ->
            admission.isPresent()
                ? selectFlow(admission.get(), application)
                : ExecutionFlow.just(
                    HttpResponse.status(CLIENT_CLOSED_REQUEST, "Client Closed Request")));
    completeWhenDecided(decided);
    return flow;
  }

  /** Completes {@code decided} in this thread's context, with no value if the client leaves. */
  @SuppressWarnings("FutureReturnValueIgnored") // The flow handles its steps' exceptions.
  private void completeWhenDecided(DelayedExecutionFlow<Optional<Admission>> decided) {
    PropagatedContext propagatedContext = PropagatedContext.getOrEmpty();
    CompletableFuture<Admission> wait = new CompletableFuture<>();
    wait.whenComplete((admission, cancellation) -> {
      if (admission != null) {
        context.runFailingOpen(() -> recordDecision(admission));
      }
      Runnable resumeFlow = () -> decided.complete(Optional.ofNullable(admission));
      propagatedContext.wrap(resumeFlow).run();
    });
    if (transport != null) {
      transport.cancelOnDisconnect(wait);
    }
    pending.resume(
        wait,
        selectExecutor(),
        admission -> {
          if (!wait.complete(admission)) {
            admission.complete(CallOutcome.abandoned());
          }
        });
  }

  /** If a filter has left the event loop, the controller may rely on that in order to block. */
  private Executor selectExecutor() {
    Executor eventLoop = transport == null ? null : transport.findCurrentEventLoop();
    return eventLoop != null
        ? eventLoop
        : HookExecutors.withContextClassLoader(Thread.currentThread().getContextClassLoader());
  }

  private void recordDecision(Admission admission) {
    inbound.recordDecision(stage, admission);
    if (transport != null && inbound.getResponse().isOutcomeRequired()) {
      transport.watchConnection();
    }
  }

  private ExecutionFlow<HttpResponse<?>> selectFlow(
      Admission admission, Supplier<ExecutionFlow<HttpResponse<?>>> application) {
    try {
      if (admission.getRefusal() != null) {
        return ExecutionFlow.just(
            MicronautResponses.toResponse(admission.createRefusalResponse(call)));
      }
    } catch (RuntimeException | LinkageError error) {
      context.reportError(error);
    }
    return application.get();
  }
}
