package dev.weir.agent.hook.library.tomcat;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.library.servlet.BodyChannel;
import dev.weir.agent.hook.library.servlet.ServletCall;
import dev.weir.agent.hook.library.servlet.ServletHook;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.Executor;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.tomcat.util.threads.ResizableExecutor;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Hooks the Tomcat valve that runs the filter chain. Forwards, includes and error pages bypass that
 * valve.
 */
public final class TomcatHook extends ServletHook {
  private final HookContext context;

  public TomcatHook(HookContext context) {
    super(context);
    this.context = context;
  }

  @Override
  public @Nullable Dispatch onEnter(Invocation invocation) throws ReflectiveOperationException {
    return guardRequest(
        invocation, (Request) invocation.getArgument(0), (Response) invocation.getArgument(1));
  }

  /** An async dispatch enters the valve again, with its dispatcher type still set to REQUEST. */
  @Override
  protected boolean isFirstDispatch(HttpServletRequest request) {
    return !((Request) request).isAsync() && super.isFirstDispatch(request);
  }

  @Override
  protected void observeResponse(Invocation invocation, InboundResponse events) {
    ((Request) invocation.getArgument(0)).setNote(TomcatResponseHook.EVENTS_NOTE, events);
  }

  @Override
  protected BodyChannel createBodyChannel(Invocation invocation) {
    return new TomcatBodyChannel((Request) invocation.getArgument(0), context);
  }

  @Override
  protected ServletCall createCall(Invocation invocation, HttpServletRequest request) {
    return new TomcatCall((Request) request);
  }

  private static final class TomcatCall extends ServletCall {
    private final Request request;

    TomcatCall(Request request) {
      super(request, request.getDecodedRequestURI());
      this.request = request;
    }

    @Override
    protected int getMaxPoolSize() {
      Executor executor = request.getConnector().getProtocolHandler().getExecutor();
      if (executor instanceof ThreadPoolExecutor tomcatPool) {
        return tomcatPool.getMaximumPoolSize();
      }
      if (executor instanceof java.util.concurrent.ThreadPoolExecutor jdkPool) {
        return jdkPool.getMaximumPoolSize();
      }
      return executor instanceof ResizableExecutor sharedPool ? sharedPool.getMaxThreads() : 0;
    }
  }
}
