package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.PrincipalCall;
import dev.weir.agent.hook.RequestLocator;
import dev.weir.agent.hook.RequestLocators;
import dev.weir.agent.hook.RequestScope;
import dev.weir.agent.hook.ResponseHeaders;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.http.SyntheticResponse;
import dev.weir.rules.model.DecisionStage;
import io.helidon.common.security.SecurityContext;
import io.helidon.http.HeaderValues;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One request in Helidon, from before its filters until they return. */
final class HelidonExchange implements ResponseHeaders {
  private static final ThreadLocal<@Nullable HelidonExchange> CURRENT = new ThreadLocal<>();

  /**
   * The exchanges in progress, by the identity of their response's headers. Another thread may send
   * a response, and the methods that write it have no reference to the request.
   */
  private static final Map<Object, HelidonExchange> BY_RESPONSE_HEADERS = new ConcurrentHashMap<>();

  /** Lets Jersey join the request, which it handles on the same thread. */
  private static final RequestLocator LOCATOR =
      new RequestLocator() {
        @Override
        public @Nullable InboundRequest findRequest() {
          HelidonExchange exchange = CURRENT.get();
          return exchange == null ? null : exchange.inbound;
        }

        // The request's own thread has the scope bound, and no other thread inherits it.
        @Override
        public @Nullable RequestScope findScope() {
          return null;
        }
      };

  static {
    RequestLocators.register(LOCATOR);
  }

  private final InboundRequest inbound;
  private final ServerRequest request;
  private final RoutingResponse response;
  private volatile boolean quotaHeadersAdded;
  private volatile boolean committed;
  private volatile @Nullable Http2StreamMonitor streamMonitor;

  /** The security handlers that have yet to run. Only the request's thread uses it. */
  private int pendingAuthenticatorCount;

  private HelidonExchange(InboundRequest inbound, ServerRequest request, RoutingResponse response) {
    this.inbound = inbound;
    this.request = request;
    this.response = response;
  }

  /** Creates an exchange on the request's thread, which must call {@link #close}. */
  static HelidonExchange open(Engine engine, ServerRequest request, RoutingResponse response) {
    InboundLayer layer = InboundLayer.ofNewRequest(engine, new HelidonCall(request));
    layer.getRequest().enableUserGapReport();
    HelidonExchange exchange = new HelidonExchange(layer.getRequest(), request, response);
    BY_RESPONSE_HEADERS.put(response.headers(), exchange);
    CURRENT.set(exchange);
    return exchange;
  }

  /** Returns the exchange that the calling thread is handling, or null. */
  static @Nullable HelidonExchange findCurrent() {
    return CURRENT.get();
  }

  static @Nullable HelidonExchange findByResponseHeaders(Object headers) {
    return BY_RESPONSE_HEADERS.get(headers);
  }

  void close() {
    CURRENT.set(null);
    BY_RESPONSE_HEADERS.remove(response.headers());
    Http2StreamMonitor monitor = streamMonitor;
    if (monitor != null) {
      monitor.close();
    }
    getEvents().onEnd();
  }

  InboundResponse getEvents() {
    return inbound.getResponse();
  }

  void setStreamMonitor(Http2StreamMonitor monitor) {
    streamMonitor = monitor;
  }

  /** Returns null if no {@code method} rule reads the request. */
  RequestScope.@Nullable Binding bindScope() {
    return inbound.bindScope(this::getPrincipal);
  }

  /** Blocks until the request is decided. Returns the refusal, or null if it is admitted. */
  @Nullable SyntheticResponse decideRequestStage() {
    return decideStage(DecisionStage.REQUEST, inbound.getCall());
  }

  /** Returns true if the rules that use {@code user} are undecided, and there is no user yet. */
  boolean isAwaitingUser() {
    return inbound.isUserDecisionRequired() && getPrincipal() == null;
  }

  /** Defers the decision of an anonymous request until {@code count} security handlers have run. */
  void expectAuthenticators(int count) {
    pendingAuthenticatorCount = count;
  }

  void onAuthenticatorEnd() {
    pendingAuthenticatorCount--;
  }

  /** Decides the rules that use {@code user}, if that is known. Returns the refusal, or null. */
  @Nullable SyntheticResponse decideUserStageIfReady() {
    if (!inbound.isUserDecisionRequired()) {
      return null;
    }
    Principal user = getPrincipal();
    return user == null && pendingAuthenticatorCount > 0
        ? null
        : decideStage(DecisionStage.USER, new PrincipalCall(inbound.getCall(), () -> user));
  }

  void addQuotaHeaders() {
    if (!quotaHeadersAdded) {
      quotaHeadersAdded = true;
      getEvents().addQuotaHeaders(this);
    }
  }

  /** The server is about to write {@code status} and the headers. Only the first call counts. */
  void onCommit(int status) {
    if (committed) {
      return;
    }
    committed = true;
    addQuotaHeaders();
    getEvents().onCommit(status, this::getHeader);
    Http2StreamMonitor monitor = streamMonitor;
    if (monitor != null) {
      monitor.onCommit();
    }
  }

  @Override
  public @Nullable String getHeader(String name) {
    return ResponseHeaders.joinValues(HelidonCall.findHeaders(response.headers(), name));
  }

  @Override
  public void setHeader(String name, String value) {
    response.headers().set(HeaderValues.create(name, value));
  }

  private @Nullable SyntheticResponse decideStage(DecisionStage stage, Call call) {
    Admission admission = inbound.admit(stage, call);
    return admission.getRefusal() == null ? null : admission.createRefusalResponse(call);
  }

  private @Nullable Principal getPrincipal() {
    SecurityContext<?> security = request.context().get(SecurityContext.class).orElse(null);
    return security == null ? null : security.userPrincipal().orElse(null);
  }
}
