package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/** Hooks the root of Jetty's handlers, for the requests that reach no other layer. */
public final class JettyHandlerModule extends HookModule {
  private static final String LIBRARY = "Jetty handlers";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(
            LIBRARY,
            "JettyRootHook",
            "org.eclipse.jetty.server.Server",
            "handle(Lorg/eclipse/jetty/server/Request;",
            "handle(Lorg/eclipse/jetty/server/HttpChannel;",
            "handleAsync(Lorg/eclipse/jetty/server/HttpChannel;)"));
  }

  /** Only Jetty 12 has this method, and only a rule for calls inside a request needs its hook. */
  List<HookPoint> getErrorHookPoints() {
    return List.of(
        newHookPoint(
            LIBRARY,
            "JettyErrorHook",
            "org.eclipse.jetty.server.Response",
            "writeError(Lorg/eclipse/jetty/server/Request;Lorg/eclipse/jetty/server/Response;Lorg/eclipse/jetty/util/Callback;ILjava/lang/String;Ljava/lang/Throwable;)"));
  }
}
