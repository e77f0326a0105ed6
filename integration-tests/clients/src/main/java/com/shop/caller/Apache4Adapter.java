package com.shop.caller;

import java.io.IOException;
import org.apache.http.Header;
import org.apache.http.HttpHost;
import org.apache.http.HttpRequestInterceptor;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.client.methods.HttpRequestWrapper;
import org.apache.http.client.methods.HttpUriRequest;
import org.apache.http.client.methods.RequestBuilder;
import org.apache.http.conn.ConnectionReleaseTrigger;
import org.apache.http.entity.StringEntity;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.message.BasicHttpRequest;

class Apache4Adapter implements ClientAdapter.Blocking {
  private final CloseableHttpClient client;

  Apache4Adapter() {
    this(HttpClients.custom().setMaxConnPerRoute(4).setMaxConnTotal(100).build());
  }

  private Apache4Adapter(CloseableHttpClient client) {
    this.client = client;
  }

  static final class Minimal extends Apache4Adapter {
    Minimal() {
      super(HttpClients.createMinimal());
    }
  }

  /** The client from before 4.3, which later versions still include. */
  @SuppressWarnings("deprecation")
  static final class Legacy extends Apache4Adapter {
    Legacy() {
      super(
          new org.apache.http.impl.client.DefaultHttpClient(
              new org.apache.http.impl.conn.PoolingClientConnectionManager()));
    }
  }

  /** Has an interceptor that casts the original request to the application's class. */
  static final class CastingInterceptor implements ClientAdapter.Blocking {
    @Override
    public CallResponse executeCall(CallRequest request) throws IOException {
      HttpRequestInterceptor interceptor =
          (sent, context) ->
              sent.setHeader(
                  "X-Method", ((HttpGet) ((HttpRequestWrapper) sent).getOriginal()).getMethod());
      try (CloseableHttpClient client =
          HttpClients.custom().addInterceptorFirst(interceptor).build()) {
        CloseableHttpResponse response = client.execute(new HttpGet(request.uri()));
        return new CallResponse(
            response.getStatusLine().getStatusCode(),
            request.readBody(response.getEntity().getContent(), response),
            null);
      }
    }
  }

  /** Sends a request target that has no leading slash, and that {@link java.net.URI} rejects. */
  static final class UnparsableTarget implements ClientAdapter.Blocking {
    @Override
    public CallResponse executeCall(CallRequest request) throws IOException {
      try (CloseableHttpClient client = HttpClients.createDefault()) {
        CloseableHttpResponse response =
            client.execute(
                new HttpHost(request.uri().getHost(), request.uri().getPort()),
                new BasicHttpRequest("GET", request.uri().getPath().substring(1) + "?ids={1|2}"));
        return new CallResponse(response.getStatusLine().getStatusCode(), "", null);
      }
    }
  }

  /** Aborts the download through the entity of {@code DefaultHttpClient}. */
  @SuppressWarnings("deprecation")
  static final class AbortingEntity implements ClientAdapter.Blocking {
    @Override
    public CallResponse executeCall(CallRequest request) throws IOException {
      try (CloseableHttpClient client = new org.apache.http.impl.client.DefaultHttpClient()) {
        CloseableHttpResponse response = client.execute(new HttpGet(request.uri()));
        ((ConnectionReleaseTrigger) response.getEntity()).abortConnection();
        return new CallResponse(response.getStatusLine().getStatusCode(), "aborted", null);
      }
    }
  }

  @Override
  public CallResponse executeCall(CallRequest request) throws IOException {
    HttpUriRequest httpRequest =
        RequestBuilder.create(request.getMethod())
            .setUri(request.uri())
            .setHeader(CallRequest.TENANT_HEADER, request.tenant())
            .setEntity(request.body() == null ? null : new StringEntity(request.body()))
            .setConfig(
                RequestConfig.custom()
                    .setSocketTimeout(request.timeoutMillis())
                    .setConnectionRequestTimeout(request.timeoutMillis())
                    .build())
            .build();
    request.onCancel(httpRequest::abort);
    CloseableHttpResponse response = client.execute(httpRequest);
    Header fallback = response.getFirstHeader(CallResponse.FALLBACK_HEADER);
    return new CallResponse(
        response.getStatusLine().getStatusCode(),
        request.readBody(response.getEntity().getContent(), response),
        fallback == null ? null : fallback.getValue());
  }
}
