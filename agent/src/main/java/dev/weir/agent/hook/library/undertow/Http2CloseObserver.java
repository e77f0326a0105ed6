package dev.weir.agent.hook.library.undertow;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import io.undertow.protocols.http2.Http2Channel;
import io.undertow.server.HttpServerExchange;
import io.undertow.server.protocol.http2.Http2ServerConnection;
import io.undertow.util.AttachmentKey;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Ends the open requests of an HTTP/2 connection when it closes. Undertow drops a dispatch on a
 * closed connection, and on HTTP/2 it then never completes the exchange.
 */
final class Http2CloseObserver {
  private static final FieldReader CHANNEL = new FieldReader("channel");
  private static final AttachmentKey<Http2CloseObserver> OBSERVER =
      AttachmentKey.create(Http2CloseObserver.class);

  private final Set<InboundResponse> openRequests = ConcurrentHashMap.newKeySet();

  private Http2CloseObserver() {}

  /** Does nothing unless {@code exchange} is on HTTP/2. */
  static void observeRequest(
      HttpServerExchange exchange, InboundResponse events, HookContext context) {
    if (!(exchange.getConnection() instanceof Http2ServerConnection connection)) {
      return;
    }
    Http2Channel channel =
        (Http2Channel) Objects.requireNonNull(CHANNEL.getValue(connection, context));
    Set<InboundResponse> requests = getOrInstall(channel, context).openRequests;
    requests.add(events);
    try {
      exchange.addExchangeCompleteListener((completed, nextListener) -> {
        requests.remove(events);
        nextListener.proceed();
      });
    } catch (IllegalStateException alreadyResetByClient) {
      requests.remove(events);
    }
    if (!channel.isOpen()) {
      events.onEnd();
    }
  }

  /** A close task cannot be removed, so a connection has only one. */
  private static Http2CloseObserver getOrInstall(Http2Channel channel, HookContext context) {
    Http2CloseObserver installed = channel.getAttachment(OBSERVER);
    if (installed != null) {
      return installed;
    }
    Http2CloseObserver created = new Http2CloseObserver();
    channel.putAttachment(OBSERVER, created);
    channel.addCloseTask(closed -> context.runFailingOpen(created::endRequests));
    return created;
  }

  private void endRequests() {
    openRequests.forEach(InboundResponse::onEnd);
  }
}
