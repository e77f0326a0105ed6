package dev.weir.agent.hook.library.jdkserver;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/**
 * Hooks the filter chains of the JDK's server. Many processes run one only to export metrics, so it
 * is not listed, and its events are not woven, until it has a context that rules guard.
 */
public final class JdkServerModule extends HookModule {
  private static final String LIBRARY = "JDK server";
  private static final String EVENT_HOOK = "JdkEventHook";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(LIBRARY, "JdkChainHook", "com.sun.net.httpserver.Filter$Chain", "doFilter"),
        newHookPoint(LIBRARY, "JdkContextHook", "sun.net.httpserver.ServerImpl", "createContext"));
  }

  List<HookPoint> getEventHookPoints() {
    return List.of(
        newHookPoint(
            LIBRARY, EVENT_HOOK, "sun.net.httpserver.ExchangeImpl", "sendResponseHeaders", "close"),
        newHookPoint(LIBRARY, EVENT_HOOK, "sun.net.httpserver.HttpConnection", "close"));
  }

  @Override
  protected boolean isListed(String hookClassName) {
    return hookClassName.endsWith(EVENT_HOOK);
  }
}
