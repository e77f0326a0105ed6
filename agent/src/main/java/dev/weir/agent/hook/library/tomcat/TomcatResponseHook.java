package dev.weir.agent.hook.library.tomcat;

import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.ResponseHeaders;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.catalina.connector.CoyoteAdapter;
import org.apache.catalina.connector.Request;
import org.apache.coyote.AbstractProcessor;
import org.apache.coyote.ActionCode;
import org.apache.coyote.Response;
import org.apache.tomcat.util.http.MimeHeaders;
import org.jspecify.annotations.Nullable;

/** Hooks each protocol's commit of a response, and the recycling that ends every request. */
public final class TomcatResponseHook implements Hook<Void> {
  /** The name of the request's note that holds its {@link InboundResponse}. */
  static final String EVENTS_NOTE = "dev.weir.response";

  /** Early releases of Tomcat 9 lack this getter. */
  private static final GetterChain HAS_READ_ERROR = new GetterChain("isExceptionPresent");

  private final boolean isRecycleHook;

  public TomcatResponseHook(HookContext context) {
    isRecycleHook = context.getMethodName().equals("recycle");
  }

  @Override
  public @Nullable Void onEnter(Invocation invocation) {
    if (isRecycleHook) {
      if (((Request) invocation.getReceiver()).getNote(TomcatBodyReplay.NOTE)
          instanceof Runnable uninstallReplay) {
        uninstallReplay.run();
      }
      if (((Request) invocation.getReceiver()).getNote(EVENTS_NOTE)
          instanceof InboundResponse events) {
        events.onEnd();
      }
      return null;
    }
    org.apache.coyote.Request coyoteRequest =
        ((AbstractProcessor) invocation.getReceiver()).getRequest();
    if (coyoteRequest.getNote(CoyoteAdapter.ADAPTER_NOTES) instanceof Request request
        && request.getNote(EVENTS_NOTE) instanceof InboundResponse events) {
      if (events.isOutcomeRequired() && hasClientLeft(coyoteRequest)) {
        events.onClientLeft();
      }
      TomcatHeaders headers = new TomcatHeaders(coyoteRequest.getResponse());
      events.onCommit(headers.response.getStatus(), headers::getHeader);
      events.addQuotaHeaders(headers);
    }
    return null;
  }

  private static boolean hasClientLeft(org.apache.coyote.Request request) {
    AtomicBoolean ioAllowed = new AtomicBoolean(true);
    request.action(ActionCode.IS_IO_ALLOWED, ioAllowed);
    return !ioAllowed.get() || Boolean.TRUE.equals(HAS_READ_ERROR.getValue(request));
  }

  private record TomcatHeaders(Response response) implements ResponseHeaders {
    /** Tomcat stores {@code Content-Type} apart from the other headers. */
    @Override
    public @Nullable String getHeader(String name) {
      if (name.equalsIgnoreCase("Content-Type")) {
        return response.getContentType();
      }
      MimeHeaders headers = response.getMimeHeaders();
      return headers.getValue(name) == null
          ? null
          : ResponseHeaders.joinValues(Collections.list(headers.values(name)));
    }

    @Override
    public void setHeader(String name, String value) {
      response.getMimeHeaders().setValue(name).setString(value);
    }
  }
}
