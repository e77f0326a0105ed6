package dev.weir.agent.hook.library.apache4;

import dev.weir.agent.hook.library.httpclient.ClientExchange;
import java.net.URI;
import org.apache.http.HttpEntity;
import org.apache.http.HttpEntityEnclosingRequest;
import org.apache.http.HttpRequest;
import org.apache.http.ProtocolVersion;
import org.apache.http.RequestLine;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.AbstractExecutionAwareRequest;
import org.apache.http.client.methods.Configurable;
import org.apache.http.client.methods.HttpUriRequest;
import org.apache.http.concurrent.Cancellable;
import org.apache.http.conn.ConnectionRequest;
import org.jspecify.annotations.Nullable;

/**
 * The request that is sent under a timeout, because not every request can be aborted and an aborted
 * one cannot be reused.
 *
 * <p>A copy is an {@link HttpUriRequest} or an {@link HttpEntityEnclosingRequest} only if its
 * original is, because those types decide what the client sends. This class has the methods of
 * both, and its subclasses declare the types.
 */
@SuppressWarnings("deprecation") // The client still obeys parameters, and has DefaultHttpClient.
class RequestCopy extends AbstractExecutionAwareRequest implements Configurable {
  private final HttpRequest original;
  private final ClientExchange exchange;
  private @Nullable HttpEntity entity;

  private RequestCopy(HttpRequest original, ClientExchange exchange) {
    this.original = original;
    this.exchange = exchange;
  }

  static RequestCopy of(HttpRequest request, ClientExchange exchange) {
    boolean hasUri = request instanceof HttpUriRequest;
    RequestCopy copy;
    if (request instanceof HttpEntityEnclosingRequest withBody) {
      copy = hasUri ? new UriEntityCopy(request, exchange) : new EntityCopy(request, exchange);
      copy.setEntity(withBody.getEntity());
    } else {
      copy = hasUri ? new UriCopy(request, exchange) : new RequestCopy(request, exchange);
    }
    copy.setHeaders(request.getAllHeaders());
    copy.setParams(request.getParams());
    return copy;
  }

  HttpRequest getOriginal() {
    return original;
  }

  @Override
  public RequestLine getRequestLine() {
    return original.getRequestLine();
  }

  @Override
  public ProtocolVersion getProtocolVersion() {
    return original.getProtocolVersion();
  }

  @Override
  public @Nullable RequestConfig getConfig() {
    return original instanceof Configurable configurable ? configurable.getConfig() : null;
  }

  public String getMethod() {
    return ((HttpUriRequest) original).getMethod();
  }

  public URI getURI() {
    return ((HttpUriRequest) original).getURI();
  }

  public boolean expectContinue() {
    return ((HttpEntityEnclosingRequest) original).expectContinue();
  }

  public @Nullable HttpEntity getEntity() {
    return entity;
  }

  public void setEntity(HttpEntity entity) {
    this.entity = entity;
  }

  @Override
  public void setCancellable(Cancellable step) {
    exchange.setAwaitingPool(step instanceof ConnectionRequest);
    super.setCancellable(step);
  }

  @Override
  public void setConnectionRequest(org.apache.http.conn.ClientConnectionRequest lease) {
    super.setConnectionRequest(lease);
    exchange.setAwaitingPool(true);
  }

  private static final class UriCopy extends RequestCopy implements HttpUriRequest {
    UriCopy(HttpRequest original, ClientExchange exchange) {
      super(original, exchange);
    }
  }

  private static final class EntityCopy extends RequestCopy implements HttpEntityEnclosingRequest {
    EntityCopy(HttpRequest original, ClientExchange exchange) {
      super(original, exchange);
    }
  }

  private static final class UriEntityCopy extends RequestCopy
      implements HttpUriRequest, HttpEntityEnclosingRequest {
    UriEntityCopy(HttpRequest original, ClientExchange exchange) {
      super(original, exchange);
    }
  }
}
