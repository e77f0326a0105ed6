package dev.weir.agent.hook.library.micronaut;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.server.netty.NettyHttpRequest;
import io.micronaut.http.server.netty.handler.PipeliningServerHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import java.io.EOFException;
import java.lang.invoke.MethodType;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The connection or stream of one request on Micronaut's Netty server. Micronaut does not cancel a
 * handler whose client has left, so such a request ends when the handler has produced its response.
 */
final class NettyTransport implements ChannelFutureListener {
  private static final FieldReader OUTBOUND_ACCESS = new FieldReader("outboundAccess");
  private static final FieldReader HTTP2_STREAM = new FieldReader("stream");
  private static final GetterChain UPLOAD_OPEN = new GetterChain("state.remoteSideOpen");
  private static final GetterChain QUIC_PEER = new GetterChain("parent.remoteSocketAddress");

  private final HookContext context;
  private final Object lifecycle;
  private final ChannelHandlerContext handlerContext;
  private final Channel channel;
  private volatile @Nullable InboundResponse events;

  @GuardedBy("this")
  private boolean watching;

  @GuardedBy("this")
  private boolean handlerFinished;

  @GuardedBy("this")
  private boolean closed;

  @GuardedBy("this")
  private @Nullable CompletableFuture<?> currentWait;

  NettyTransport(HookContext context, Object lifecycle, HttpRequest<?> request) {
    this.context = context;
    this.lifecycle = lifecycle;
    handlerContext = ((NettyHttpRequest<?>) request).getChannelHandlerContext();
    channel = handlerContext.channel();
  }

  /** Must be called before any event, and after the request's view has been created. */
  void setEvents(InboundResponse events) {
    this.events = events;
  }

  @Nullable Object getPeerAddress() {
    Object address = channel.remoteAddress();
    return address instanceof InetSocketAddress ? address : QUIC_PEER.getValue(channel);
  }

  /** Returns the connection's event loop if that is the calling thread, and otherwise null. */
  @Nullable Executor findCurrentEventLoop() {
    return channel.eventLoop().inEventLoop() ? channel.eventLoop() : null;
  }

  /** Detects a closed connection, which Micronaut does not report before the response. */
  void watchConnection() {
    synchronized (this) {
      if (watching) {
        return;
      }
      watching = true;
    }
    channel.closeFuture().addListener(this);
  }

  void stopWatchingConnection() {
    synchronized (this) {
      if (!watching) {
        return;
      }
    }
    channel.closeFuture().removeListener(this);
  }

  void cancelOnDisconnect(CompletableFuture<?> wait) {
    boolean alreadyClosed;
    synchronized (this) {
      currentWait = wait;
      alreadyClosed = closed;
    }
    if (alreadyClosed) {
      wait.cancel(false);
    } else {
      watchConnection();
    }
  }

  /** The application has produced its response, whose body may follow later. */
  void onHandlerEnd() {
    synchronized (this) {
      handlerFinished = true;
      if (!closed) {
        return;
      }
    }
    endRequest();
  }

  /**
   * The response is written or discarded, or the client has closed the connection or reset the
   * stream. Unless the response was committed, the client has left.
   */
  void onClose() {
    requireNonNull(events).onClientLeft();
    CompletableFuture<?> wait;
    boolean finished;
    synchronized (this) {
      closed = true;
      wait = currentWait;
      finished = handlerFinished;
    }
    if (finished) {
      endRequest();
    } else if (wait != null) {
      wait.cancel(false);
    }
  }

  @Override
  public void operationComplete(ChannelFuture closeFuture) {
    try {
      onClose();
      failUnfinishedUpload();
    } catch (Throwable error) {
      context.reportError(error);
    }
  }

  private void endRequest() {
    stopWatchingConnection();
    requireNonNull(events).onEnd();
  }

  /**
   * When a connection closes, Micronaut does not fail an incomplete body on HTTP/2, nor on HTTP/1.1
   * in older versions. A handler that waits for that body would hold its permits forever.
   */
  private void failUnfinishedUpload() throws Throwable {
    synchronized (this) {
      if (handlerFinished) {
        return;
      }
    }
    if (!lifecycle.getClass().getName().endsWith(".NettyRequestLifecycle")) {
      return;
    }
    // Micronaut recognises this message, and logs no error for it.
    Exception cause = new EOFException("Connection closed before full body was received");
    Object stream = requireNonNull(OUTBOUND_ACCESS.getValue(lifecycle, context));
    if (handlerContext.handler() instanceof PipeliningServerHandler http1Handler) {
      http1Handler.exceptionCaught(handlerContext, cause);
    } else if (stream.getClass().getName().endsWith(".Http2ServerHandler$Http2Stream")
        && Boolean.TRUE.equals(UPLOAD_OPEN.getValue(HTTP2_STREAM.getValue(stream, context)))) {
      Class<?> streamClass = stream.getClass().getSuperclass();
      context
          .getPrivateLookup(streamClass)
          .findVirtual(
              streamClass, "onRstStreamRead", MethodType.methodType(void.class, Exception.class))
          .invoke(stream, cause);
    }
  }
}
