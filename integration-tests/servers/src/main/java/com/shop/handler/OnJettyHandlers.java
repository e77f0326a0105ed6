package com.shop.handler;

import com.shop.JettyServer;
import com.shop.Shop;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpCookie;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** Runs the shop on the handlers of Jetty 12. */
public final class OnJettyHandlers {
  private OnJettyHandlers() {}

  public static void main(String[] args) throws Exception {
    JettyServer.startServer(createContext(Shop.CONTEXT_PATH));
  }

  public static Handler createContext(String contextPath) {
    return new ContextHandler(new ShopHandler(), contextPath);
  }

  private static final class ShopHandler extends Handler.Abstract {
    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
      HandlerShop.countRequest(request.getHttpURI().getQuery());
      HandlerShop.handleRequest(new JettyExchange(request, response, callback));
      return true;
    }
  }

  private record JettyExchange(Request request, Response response, Callback callback)
      implements ShopExchange {
    @Override
    public @Nullable String getQuery() {
      return request.getHttpURI().getQuery();
    }

    @Override
    public String readId() {
      String id = Request.extractQueryParameters(request).getValue("id");
      return id != null
          ? id
          : Request.getCookies(request).stream()
              .filter(cookie -> cookie.getName().equals("id"))
              .map(HttpCookie::getValue)
              .findFirst()
              .orElse("");
    }

    @Override
    public byte[] readBody() throws IOException {
      return Content.Source.asInputStream(request).readAllBytes();
    }

    @Override
    public void addHeader(String name, String value) {
      response.getHeaders().add(name, value);
    }

    @Override
    public void sendResponse(int status, String body) {
      response.setStatus(status);
      Content.Sink.write(response, true, body, callback);
    }

    @Override
    public void sendPart(byte[] bytes) throws IOException {
      Content.Sink.write(response, false, ByteBuffer.wrap(bytes));
    }

    @Override
    public void endResponse() {
      callback.succeeded();
    }

    @Override
    public void continueAsync(Runnable task) {
      new Thread(task).start();
    }

    @Override
    public void failRequest(Throwable failure) {
      callback.failed(failure);
    }

    /** Jetty 12 cannot resume a request, so only the failure is reported from another thread. */
    @Override
    public void resumeWith(HandlerShop.Action action) {
      try {
        action.run();
      } catch (Exception e) {
        continueAsync(() -> failRequest(e));
      }
    }
  }
}
