package dev.weir.agent.hook.library.vertx;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.PendingAdmission;
import dev.weir.agent.hook.PrincipalCall;
import dev.weir.agent.hook.RequestScope;
import dev.weir.agent.hook.handler.HandlerNotices;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.security.Principal;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request on a Vert.x server. Decides its stages without blocking a thread. */
final class VertxExchange {
  /** Ends the framework's work on a request whose client left while it waited. Nobody reads it. */
  private static final SyntheticResponse CLIENT_LEFT = new SyntheticResponse(499, Map.of(), "");

  private final HookContext context;
  private final HttpServerRequest request;
  private final Context requestContext;
  private final InboundRequest inbound;
  private final VertxResponse response;

  /** Vert.x has no getter for this state, which a wait must restore. */
  private volatile boolean paused;

  /** True until the request is refused, or its response has been checked for undecided rules. */
  private volatile boolean userCheckPending;

  private volatile boolean routed;

  /** The route at which the request was decided as anonymous. Vert.x Web's types may be absent. */
  private volatile @Nullable Object presumedEndpoint;

  private volatile Supplier<@Nullable Principal> principalSupplier = () -> null;

  @GuardedBy("this")
  private @Nullable Wait wait;

  @GuardedBy("this")
  private boolean closed;

  /** Receives a stage's refusal, or null if the request is admitted. */
  interface DecisionCallback {
    void onDecided(@Nullable SyntheticResponse refusal);
  }

  private record Wait(PendingAdmission pending, DecisionCallback callback) {}

  private VertxExchange(HookContext context, HttpServerRequest request, Context requestContext) {
    this.context = context;
    this.request = request;
    this.requestContext = requestContext;
    inbound = InboundLayer.ofNewRequest(context.getEngine(), new VertxCall(request)).getRequest();
    response = new VertxResponse(request, inbound.getResponse());
    userCheckPending = inbound.isUserDecisionRequired();
  }

  /** Starts to track {@code request}. The calling thread must be on the request's context. */
  static VertxExchange startExchange(HookContext context, HttpServerRequest request) {
    Context requestContext = requireNonNull(Vertx.currentContext(), "the request's context");
    VertxExchange exchange = new VertxExchange(context, request, requestContext);
    ExchangeStore.storeExchange(requestContext, exchange);
    // A worker verticle can receive a request after its connection has closed.
    if (request.response().closed()) {
      exchange.onClose();
    }
    return exchange;
  }

  InboundRequest getInboundRequest() {
    return inbound;
  }

  VertxResponse getResponse() {
    return response;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean hasResponse(HttpServerResponse candidate) {
    return request.response() == candidate;
  }

  void setPaused(boolean paused) {
    this.paused = paused;
  }

  @Nullable Object getPresumedEndpoint() {
    return presumedEndpoint;
  }

  void setPresumedEndpoint(Object route) {
    presumedEndpoint = route;
  }

  /** Sets where {@code method} rules get {@code user}. */
  void setPrincipalSupplier(Supplier<@Nullable Principal> principalSupplier) {
    this.principalSupplier = principalSupplier;
    routed = true;
  }

  /** Returns null after the response, because a timer that a request starts keeps its context. */
  @Nullable RequestScope createScope() {
    return response.isComplete() ? null : inbound.createScope(principalSupplier);
  }

  /**
   * Decides {@code stage}, and returns true if the request is admitted at once. Otherwise this
   * method sends the refusal, or pauses the request's body and runs {@code delayedHandler} on the
   * request's context once it is admitted.
   */
  boolean tryAdmit(DecisionStage stage, Call call, Runnable delayedHandler) {
    PendingAdmission pending = PendingAdmission.decideAsync(context, stage, call);
    Admission admission = pending.getIfDecided();
    if (admission != null) {
      SyntheticResponse refusal = recordDecision(stage, call, admission);
      if (refusal != null) {
        response.sendRefusal(refusal);
      }
      return refusal == null;
    }
    boolean mustResume = !paused && !request.isEnded();
    if (mustResume) {
      request.pause();
    }
    awaitDecision(
        stage,
        call,
        pending,
        refusal -> {
          if (refusal != null) {
            context.runFailingOpen(() -> response.sendRefusal(refusal));
            return;
          }
          // Vert.x delivers the buffered body in a later task, when the handler has subscribed.
          if (mustResume && !request.isEnded()) {
            request.resume();
          }
          delayedHandler.run();
        });
    return false;
  }

  /** Calls {@code callback} once, on the request's context: also if the client leaves first. */
  void awaitDecision(
      DecisionStage stage, Call call, PendingAdmission pending, DecisionCallback callback) {
    boolean alreadyClosed;
    synchronized (this) {
      wait = new Wait(pending, callback);
      alreadyClosed = closed;
    }
    if (alreadyClosed) {
      cancelWait();
      return;
    }
    pending.whenDecided(admission ->
        requestContext.runOnContext(unused -> {
          if (takeWait() != null) {
            callback.onDecided(recordDecision(stage, call, admission));
          }
        }));
  }

  /** Returns the response to a refusal, or null if {@code admission} admits the request. */
  @Nullable SyntheticResponse recordDecision(DecisionStage stage, Call call, Admission admission) {
    try {
      inbound.recordDecision(stage, admission);
      if (admission.getRefusal() != null) {
        userCheckPending = false;
        return admission.createRefusalResponse(call);
      }
      if (isClosed()) {
        inbound.getResponse().onEnd();
      }
    } catch (RuntimeException | LinkageError error) {
      context.reportError(error);
    }
    return null;
  }

  /** Returns true if {@code thrown} results from a refused call, whose response has been sent. */
  boolean trySendRefusal(Throwable thrown) {
    SyntheticResponse refusal =
        InboundLayer.findRefusalResponse(context.getEngine(), thrown, inbound.getCall()::getHeader);
    return refusal != null && response.tryReplaceWithRefusal(refusal);
  }

  /** Vert.x is about to write the response's headers. A stream may never complete. */
  void onCommit() {
    response.onCommit();
    reportIfUserIsUndecided();
  }

  /** The application has ended the response, or switched to another protocol. */
  void onComplete() {
    response.onComplete();
    onClose();
    reportIfUserIsUndecided();
  }

  private void reportIfUserIsUndecided() {
    if (!userCheckPending || !inbound.isUserDecisionRequired()) {
      return;
    }
    userCheckPending = false;
    int status = request.response().getStatusCode();
    Engine engine = context.getEngine();
    engine.reportUndecidedUser(new PrincipalCall(inbound.getCall(), principalSupplier), status);
    // An error can precede the router, as Quarkus's for an invalid URI does.
    if (!routed && status < 400) {
      HandlerNotices.warnIfUserIsRequired(engine, "Vert.x handlers outside a router");
    }
  }

  /** The response is complete, or its connection or stream has closed. */
  void onClose() {
    synchronized (this) {
      closed = true;
    }
    cancelWait();
    inbound.getResponse().onEnd();
  }

  private void cancelWait() {
    Wait cancelled = takeWait();
    if (cancelled != null) {
      cancelled.pending.cancel();
      requestContext.runOnContext(unused -> cancelled.callback.onDecided(CLIENT_LEFT));
    }
  }

  private synchronized @Nullable Wait takeWait() {
    Wait taken = wait;
    wait = null;
    return taken;
  }

  private synchronized boolean isClosed() {
    return closed;
  }
}
