package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.CapturedInvocation;
import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookExecutors;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.PendingAdmission;
import dev.weir.agent.hook.handler.HandlerRequest;
import dev.weir.agent.hook.handler.HandlerRequest.HandlerRun;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.http.SyntheticResponse;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** A guarded request to the handlers of Jetty 12: its wait, and the refusals that end it. */
record JettyHandlerExchange(
    HandlerRequest guarded, Request request, Response response, Callback callback) {
  private static final String ATTRIBUTE = "dev.weir.jetty";
  private static final GetterChain PRINCIPAL = new GetterChain("getUserPrincipal");

  /** Returns null unless {@code request} is guarded by {@link JettyHandlerHook}. */
  static @Nullable JettyHandlerExchange find(Request request) {
    return request.getAttribute(ATTRIBUTE) instanceof JettyHandlerExchange exchange
        ? exchange
        : null;
  }

  /** Observes the response. A servlet container that is reached on any thread joins the request. */
  void install(HookContext context) {
    request.setAttribute(ATTRIBUTE, this);
    request.setAttribute(InboundRequest.ATTRIBUTE, guarded.getInboundRequest());
    JettyResponseObserver.install(request, guarded.getResponse(), context);
  }

  HandlerRun startHandler() {
    return guarded.startHandler(
        () -> (Principal) PRINCIPAL.getValue(Request.getAuthenticationState(request)));
  }

  /** Returns false if {@code admission} admits the request. */
  boolean trySendRefusal(Admission admission) {
    SyntheticResponse refusal = guarded.applyDecision(admission);
    if (refusal != null) {
      sendRefusal(refusal, response, callback);
    }
    return refusal != null;
  }

  /** Returns a callback that converts the failure of a refused call to its response. */
  Callback createRefusalCallback() {
    return new Callback.Nested(callback) {
      @Override
      public void failed(Throwable failure) {
        if (!tryReplaceFailure(failure)) {
          super.failed(failure);
        }
      }
    };
  }

  /** If {@code failure} results from a refused call, sends that refusal and returns true. */
  boolean tryReplaceFailure(@Nullable Throwable failure) {
    return tryReplaceFailure(failure, response, callback);
  }

  /** Like {@link #tryReplaceFailure(Throwable)}, through the wrappers of an inner handler. */
  boolean tryReplaceFailure(@Nullable Throwable failure, Response target, Callback completion) {
    SyntheticResponse refusal = guarded.findRefusalResponse(failure);
    if (refusal == null || target.isCommitted()) {
      return false;
    }
    HttpFields.Mutable headers = target.getHeaders();
    for (String name : List.copyOf(headers.getFieldNamesCollection())) {
      if (InboundLayer.isStaleAfterRefusal(name)) {
        headers.remove(name);
      }
    }
    sendRefusal(refusal, target, completion);
    return true;
  }

  /**
   * Runs {@code rootHandler} on Jetty's pool once the request is admitted. Jetty's idle timeout
   * does not end the wait, and a reset does.
   */
  void resumeWhenDecided(PendingAdmission pending, CapturedInvocation rootHandler) {
    AtomicBoolean waiting = new AtomicBoolean(true);
    Consumer<Throwable> cancelWait =
        failure -> {
          if (waiting.getAndSet(false)) {
            pending.cancel();
            guarded.getResponse().onClientLeft();
            callback.failed(failure);
          }
        };
    request.addIdleTimeoutListener(timeout -> !waiting.get());
    request.addFailureListener(cancelWait);
    Executor executor = request.getConnectionMetaData().getConnector().getExecutor();
    pending.whenDecided(admission -> {
      try {
        executor.execute(() -> {
          if (waiting.getAndSet(false)) {
            resumeRequest(admission, rootHandler);
          }
        });
      } catch (RejectedExecutionException poolIsFull) {
        HookExecutors.WORKERS.execute(() -> cancelWait.accept(poolIsFull));
      }
    });
  }

  /** Does what Jetty does with the result of its root handler. */
  private void resumeRequest(Admission admission, CapturedInvocation rootHandler) {
    if (trySendRefusal(admission)) {
      return;
    }
    HandlerRun run = startHandler();
    try {
      if (Boolean.FALSE.equals(rootHandler.invoke())) {
        Response.writeError(request, response, callback, 404);
      }
    } catch (Throwable thrown) {
      createRefusalCallback().failed(thrown);
    } finally {
      run.end();
    }
  }

  private static void sendRefusal(SyntheticResponse refusal, Response target, Callback completion) {
    target.setStatus(refusal.status());
    refusal.headers().forEach(target.getHeaders()::put);
    target.write(true, ByteBuffer.wrap(refusal.encodeBody()), completion);
  }
}
