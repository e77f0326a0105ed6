package dev.weir.agent.hook.library.undertow;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.PendingAdmission;
import dev.weir.agent.hook.handler.HandlerNotices;
import dev.weir.agent.hook.handler.HandlerRequest;
import dev.weir.agent.hook.handler.HandlerRequest.HandlerRun;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.http.SyntheticResponse;
import io.undertow.io.UndertowOutputStream;
import io.undertow.security.api.SecurityContext;
import io.undertow.security.idm.Account;
import io.undertow.server.Connectors;
import io.undertow.server.HttpHandler;
import io.undertow.server.HttpServerExchange;
import io.undertow.util.HeaderMap;
import io.undertow.util.Headers;
import io.undertow.util.HttpString;
import io.undertow.util.SameThreadExecutor;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A guarded request to Undertow's handlers. Undertow calls one root handler at a time for it, and
 * another after each dispatch.
 */
final class UndertowHandlerExchange {
  private final HandlerRequest guarded;
  private final HttpServerExchange exchange;

  /** Null once the decision has been applied. */
  private @Nullable PendingAdmission pending;

  /** True while a handler runs, since it may call a root handler itself. */
  private volatile @Nullable Thread handlerThread;

  private UndertowHandlerExchange(HandlerRequest guarded, HttpServerExchange exchange) {
    this.guarded = guarded;
    this.exchange = exchange;
  }

  /** Observes {@code exchange}, and starts its decision. */
  static UndertowHandlerExchange start(
      HookContext context, HttpServerExchange exchange, Call call) {
    UndertowHandlerExchange created =
        new UndertowHandlerExchange(new HandlerRequest(context, call), exchange);
    UndertowResponseObserver.install(exchange, created.guarded.getResponse(), context);
    Http2CloseObserver.observeRequest(exchange, created.guarded.getResponse(), context);
    if (created.isUserDecisionRequired() && !exchange.isComplete()) {
      exchange.addExchangeCompleteListener((completed, nextListener) -> {
        if (created.isUserDecisionRequired() && completed.getStatusCode() < 300) {
          HandlerNotices.warnIfUserIsRequired(
              context.getEngine(), "Undertow's handlers outside an AuthenticationCallHandler");
        }
        nextListener.proceed();
      });
    }
    created.pending = created.guarded.decideAsync();
    return created;
  }

  boolean isUserDecisionRequired() {
    return guarded.getInboundRequest().isUserDecisionRequired();
  }

  /** Runs {@code handler} if the request is admitted. A wait blocks no thread. */
  void handleRequest(HttpHandler handler) throws Exception {
    PendingAdmission decision = pending;
    pending = null;
    if (decision == null) {
      runHandler(handler);
      return;
    }
    Admission admission = decision.getIfDecided();
    if (admission == null) {
      resumeWhenDecided(decision, handler);
    } else {
      applyDecision(admission, handler);
    }
  }

  /** Runs {@code handler} if the rules that use {@code user} admit the request. */
  void handleAuthenticatedRequest(HttpHandler handler) throws Exception {
    SyntheticResponse refusal = guarded.decideUser(this::getPrincipal);
    if (refusal == null) {
      handler.handleRequest(exchange);
    } else {
      sendRefusal(refusal);
    }
  }

  /** Without the dispatch, Undertow would end the exchange as the root handler returns. */
  private void resumeWhenDecided(PendingAdmission decision, HttpHandler handler) {
    AtomicBoolean waiting = new AtomicBoolean(true);
    try {
      exchange.addExchangeCompleteListener((completed, nextListener) -> {
        if (waiting.getAndSet(false)) {
          decision.cancel();
        }
        nextListener.proceed();
      });
    } catch (IllegalStateException alreadyResetByClient) {
      decision.cancel();
      return;
    }
    Executor executor =
        exchange.isInIoThread() ? exchange.getIoThread() : exchange.getConnection().getWorker();
    Consumer<Admission> resumeRequest =
        admission ->
            executor.execute(() -> {
              if (waiting.getAndSet(false)) {
                Connectors.executeRootHandler(
                    unused -> applyDecision(admission, handler), exchange);
              }
            });
    exchange.dispatch(SameThreadExecutor.INSTANCE, () -> decision.whenDecided(resumeRequest));
  }

  private void applyDecision(Admission admission, HttpHandler handler) throws Exception {
    SyntheticResponse refusal = guarded.applyDecision(admission);
    if (refusal == null) {
      runHandler(handler);
    } else {
      sendRefusal(refusal);
    }
  }

  private void runHandler(HttpHandler handler) throws Exception {
    Thread thread = Thread.currentThread();
    if (thread.equals(handlerThread)) {
      handler.handleRequest(exchange);
      return;
    }
    HandlerRun run = guarded.startHandler(this::getPrincipal);
    handlerThread = thread;
    try {
      handler.handleRequest(exchange);
    } catch (Exception thrown) {
      SyntheticResponse refusal = guarded.findRefusalResponse(thrown);
      if (refusal == null || exchange.isResponseStarted() || !tryResetContent()) {
        throw thrown;
      }
      sendRefusal(refusal);
    } finally {
      handlerThread = null;
      run.end();
    }
  }

  /** Returns false if the application has taken a channel or a stream that cannot be reset. */
  private boolean tryResetContent() {
    if (!exchange.isResponseChannelAvailable()) {
      return false;
    }
    if (exchange.isBlocking() && exchange.getOutputStream() instanceof UndertowOutputStream body) {
      body.resetBuffer();
    }
    HeaderMap headers = exchange.getResponseHeaders();
    for (HttpString name : List.copyOf(headers.getHeaderNames())) {
      if (InboundLayer.isStaleAfterRefusal(name.toString())) {
        headers.remove(name);
      }
    }
    return true;
  }

  private void sendRefusal(SyntheticResponse refusal) {
    byte[] body = refusal.encodeBody();
    HeaderMap headers = exchange.getResponseHeaders();
    exchange.setStatusCode(refusal.status());
    refusal.headers().forEach((name, value) -> headers.put(new HttpString(name), value));
    headers.put(Headers.CONTENT_LENGTH, body.length);
    exchange.getResponseSender().send(ByteBuffer.wrap(body));
  }

  private @Nullable Principal getPrincipal() {
    SecurityContext security = exchange.getSecurityContext();
    Account account = security == null ? null : security.getAuthenticatedAccount();
    return account == null ? null : account.getPrincipal();
  }
}
