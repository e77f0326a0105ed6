package dev.weir.agent.hook.library.jdkserver;

import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsExchange;
import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.ObservedRequestStream;
import dev.weir.agent.hook.ResponseHeaders;
import dev.weir.agent.hook.handler.HandlerRequest;
import dev.weir.rules.http.SyntheticResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A guarded request to the JDK's server: its refusals, and the events that determine its outcome.
 */
final class JdkExchange implements ResponseHeaders {
  private static final FieldReader HTTP_STATE = new FieldReader("impl");
  private static final FieldReader HTTPS_STATE = new FieldReader("impl");
  private static final FieldReader CONNECTION = new FieldReader("connection");

  /**
   * The open requests. An exchange has nowhere to store one, because its attributes belong to its
   * context.
   */
  private static final Map<Object, JdkExchange> BY_CONNECTION = new ConcurrentHashMap<>();

  /**
   * The requests whose user is undecided. A filter's wrapper of an exchange has the same headers.
   */
  private static final Map<Object, JdkExchange> BY_RESPONSE_HEADERS =
      Collections.synchronizedMap(new IdentityHashMap<>());

  private final HandlerRequest guarded;
  private final InboundResponse events;
  private final HttpExchange exchange;

  /** The server's {@code ExchangeImpl}, to which {@link #exchange} delegates. */
  private final Object state;

  private final Object connection;
  private final boolean awaitsUser;
  private final ObservedResponseStream responseBody;

  private JdkExchange(HookContext context, HttpExchange exchange) {
    this.exchange = exchange;
    state =
        requireNonNull(
            (exchange instanceof HttpsExchange ? HTTPS_STATE : HTTP_STATE)
                .getValue(exchange, context));
    connection = requireNonNull(CONNECTION.getValue(state, context));
    guarded = new HandlerRequest(context, new JdkServerCall(exchange));
    events = guarded.getResponse();
    awaitsUser = guarded.getInboundRequest().isUserDecisionRequired();
    responseBody =
        new ObservedResponseStream(
            exchange.getResponseBody(), () -> context.runFailingOpen(this::endRequest));
  }

  /** Starts to observe {@code exchange}, before any filter has wrapped it or its streams. */
  static JdkExchange start(HookContext context, HttpExchange exchange) {
    JdkExchange created = new JdkExchange(context, exchange);
    exchange.setStreams(
        new ObservedRequestStream(exchange.getRequestBody(), created.events), created.responseBody);
    if (created.awaitsUser) {
      BY_RESPONSE_HEADERS.put(exchange.getResponseHeaders(), created);
    }
    JdkExchange previous = BY_CONNECTION.put(created.connection, created);
    if (previous != null) {
      previous.endRequest();
    }
    return created;
  }

  static @Nullable JdkExchange findByConnection(Object connection) {
    return BY_CONNECTION.get(connection);
  }

  /** Returns null once the request of the {@code ExchangeImpl} {@code state} has ended. */
  static @Nullable JdkExchange findByState(Object state, HookContext context) {
    JdkExchange current = BY_CONNECTION.get(requireNonNull(CONNECTION.getValue(state, context)));
    return current != null && current.state.equals(state) ? current : null;
  }

  /** Returns null unless the request has rules that use {@code user}. */
  static @Nullable JdkExchange findByHeaders(Object responseHeaders) {
    return BY_RESPONSE_HEADERS.get(responseHeaders);
  }

  /** Blocks until the request is decided. Returns true if it is refused, and has its response. */
  boolean tryRefuseRequest() {
    return trySendRefusal(guarded.decideBlocking(), exchange);
  }

  /** Like {@link #tryRefuseRequest}, for the rules that use the principal of {@code filtered}. */
  boolean tryRefuseUser(HttpExchange filtered) {
    return trySendRefusal(guarded.decideUser(filtered::getPrincipal), filtered);
  }

  HandlerRequest.HandlerRun startHandler() {
    return guarded.startHandler(exchange::getPrincipal);
  }

  /**
   * Returns true if {@code thrown} results from a refused call, and that refusal has been sent. For
   * any other exception the server closes the connection without a status.
   */
  boolean tryReplaceFailure(Throwable thrown) {
    SyntheticResponse refusal = isCommitted() ? null : guarded.findRefusalResponse(thrown);
    if (refusal == null) {
      failIfUncommitted();
      endRequest();
      return false;
    }
    exchange.getResponseHeaders().keySet().removeIf(InboundLayer::isStaleAfterRefusal);
    return trySendRefusal(refusal, exchange);
  }

  /** Reports the arguments of {@code sendResponseHeaders}, before it runs. */
  void onCommit(int status, long length) {
    if (!isCommitted()) {
      responseBody.expectLength(length);
      events.onCommit(status, this::getHeader);
      events.addQuotaHeaders(this);
    }
  }

  /** Returns true if the server ends such a response with its headers. */
  boolean isWithoutBody(int status, long length) {
    return length == -1
        || status < 200
        || status == 204
        || status == 304
        || exchange.getRequestMethod().equals("HEAD");
  }

  /**
   * An application that ends a request without a response has failed, unless the client left first.
   */
  void failIfUncommitted() {
    if (!isCommitted()) {
      events.onCommit(500, name -> null);
    }
  }

  /** May be called more than once. */
  void endRequest() {
    BY_CONNECTION.remove(connection, this);
    if (awaitsUser) {
      BY_RESPONSE_HEADERS.remove(exchange.getResponseHeaders());
    }
    events.onEnd();
  }

  @Override
  public @Nullable String getHeader(String name) {
    return ResponseHeaders.joinValues(exchange.getResponseHeaders().get(name));
  }

  @Override
  public void setHeader(String name, String value) {
    exchange.getResponseHeaders().set(name, value);
  }

  private boolean isCommitted() {
    return exchange.getResponseCode() != -1;
  }

  private static boolean trySendRefusal(@Nullable SyntheticResponse refusal, HttpExchange target) {
    if (refusal == null) {
      return false;
    }
    byte[] body = refusal.encodeBody();
    boolean hasBody = body.length > 0 && !target.getRequestMethod().equals("HEAD");
    try (target) {
      refusal.headers().forEach(target.getResponseHeaders()::set);
      target.sendResponseHeaders(refusal.status(), hasBody ? body.length : -1);
      if (hasBody) {
        // Closing the exchange would wait for the request's body before it flushes.
        OutputStream output = target.getResponseBody();
        output.write(body);
        output.flush();
      }
    } catch (IOException clientDisconnected) {
      // The refusal cannot be delivered, and the request stays refused.
    }
    return true;
  }
}
