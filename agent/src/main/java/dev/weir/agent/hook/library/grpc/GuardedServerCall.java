package dev.weir.agent.hook.library.grpc;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.PendingAdmission;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.grpc.Context;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** A call to a gRPC server, as the application sees it. Its status is the request's outcome. */
final class GuardedServerCall<ReqT, RespT> extends SimpleForwardingServerCall<ReqT, RespT> {
  private final HookContext context;
  private final Context callContext = Context.current();

  /** Has gRPC's view, which stays valid after a servlet container has recycled its request. */
  private final InboundRequest request;

  /** That of the outer layer, if there is one. */
  private final InboundResponse response;

  private final boolean outermost;

  /** True if there are rules that use {@code user}, which no layer will decide. */
  private final boolean userUndecided;

  /** Volatile because the handler and its listener may run on different threads. */
  private volatile boolean headersSent;

  private volatile boolean closed;

  GuardedServerCall(HookContext context, ServerCall<ReqT, RespT> call, Metadata headers) {
    super(call);
    this.context = context;
    InboundRequest outerRequest = OuterRequestCarrier.detachRequest(headers);
    Engine engine = context.getEngine();
    request = InboundLayer.ofNewRequest(engine, new GrpcInboundCall(call, headers)).getRequest();
    outermost = outerRequest == null;
    response = outerRequest == null ? request.getResponse() : outerRequest.getResponse();
    userUndecided = outermost && request.isUserDecisionRequired();
    if (userUndecided || InboundLayer.isScopeUserRequired(engine)) {
      UnsupportedSetting.USER.reportOnce();
    }
  }

  /** Starts deciding the call, or returns null if this layer has no decision to make. */
  @Nullable PendingAdmission startDecision() {
    return outermost && context.getEngine().isStageActive(DecisionStage.REQUEST)
        ? PendingAdmission.decideAsync(context, DecisionStage.REQUEST, request.getCall())
        : null;
  }

  /** Starts {@code handler}, or closes the call if {@code admission} is a refusal. */
  ServerCall.Listener<ReqT> applyDecision(
      Admission admission, ServerCallHandler<ReqT, RespT> handler, Metadata headers) {
    Refusal refusal = admission.getRefusal();
    if (refusal != null) {
      UnsupportedSetting.reportIfRuleHasFallback(refusal);
      Metadata trailers = new Metadata();
      close(
          GrpcStatuses.convertRefusal(admission.createRefusalResponse(request.getCall()), trailers),
          trailers);
      return new ServerCall.Listener<>() {};
    }
    request.recordDecision(DecisionStage.REQUEST, admission);
    if (userUndecided) {
      // Whatever its status will be, the call reaches its handler.
      context.runFailingOpen(() -> context.getEngine().reportUndecidedUser(request.getCall(), 200));
    }
    response.expectTrailers(getMethodDescriptor().getType() != MethodDescriptor.MethodType.UNARY);
    GuardedServerListener<ReqT> listener =
        new GuardedServerListener<>(this, response, request.createScope(() -> null), outermost);
    listener.startHandler(() -> handler.startCall(this, headers));
    return listener;
  }

  @Override
  public void sendHeaders(Metadata headers) {
    headersSent = true;
    addQuotaHeaders(headers);
    context.runFailingOpen(response::onHeadersBeforeTrailers);
    super.sendHeaders(headers);
  }

  @Override
  public void close(Status status, Metadata trailers) {
    // StreamObserver.onError converts an exception that has no status to UNKNOWN.
    Throwable cause = status.getCode() == Status.Code.UNKNOWN ? status.getCause() : null;
    Status refusalStatus = cause == null ? null : findRefusalStatus(cause, trailers);
    closeWithStatus(
        refusalStatus == null ? status : refusalStatus, trailers, refusalStatus != null);
  }

  /**
   * Handles an exception of the application. Returns true if it results from a refusal and the call
   * is now closed; otherwise the caller must rethrow it, and gRPC closes the call.
   */
  boolean closeIfRefusal(Throwable thrown) {
    Metadata trailers = new Metadata();
    Status refusalStatus = closed ? null : findRefusalStatus(thrown, trailers);
    if (refusalStatus == null) {
      reportStatus(Status.UNKNOWN, trailers);
      return false;
    }
    closeWithStatus(refusalStatus, trailers, /* isRefusal= */ true);
    return true;
  }

  /** Ends a call that gRPC would have ended itself, had its handler not been deferred. */
  void closeUnlessClosed(Status status) {
    if (!closed) {
      close(status, new Metadata());
    }
  }

  /** Releases the permits first, so that the client's next call finds them available. */
  private void closeWithStatus(Status status, Metadata trailers, boolean isRefusal) {
    closed = true;
    reportStatus(status, trailers);
    if (!headersSent) {
      addQuotaHeaders(trailers);
      if (isRefusal && !outermost) {
        // Tomcat cannot send a trailers-only response.
        super.sendHeaders(new Metadata());
      }
    }
    super.close(status, trailers);
  }

  private @Nullable Status findRefusalStatus(Throwable thrown, Metadata trailers) {
    try {
      SyntheticResponse refusal =
          InboundLayer.findRefusalResponse(
              context.getEngine(), thrown, request.getCall()::getHeader);
      return refusal == null ? null : GrpcStatuses.convertRefusal(refusal, trailers);
    } catch (RuntimeException | LinkageError error) {
      context.reportError(error);
      return null;
    }
  }

  private void addQuotaHeaders(Metadata metadata) {
    if (outermost) {
      context.runFailingOpen(
          () -> response.addQuotaHeaders(MetadataHeaders.asResponseHeaders(metadata)));
    }
  }

  private void reportStatus(Status status, Metadata trailers) {
    context.runFailingOpen(() -> {
      if (isCancelled() || (!status.isOk() && GrpcStatuses.isCancelledOrExpired(callContext))) {
        response.onClientLeft();
      }
      response.complete(
          GrpcStatuses.toHttpStatus(status), name -> MetadataHeaders.getFirstValue(trailers, name));
    });
  }
}
