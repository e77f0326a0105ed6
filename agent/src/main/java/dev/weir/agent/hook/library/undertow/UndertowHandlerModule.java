package dev.weir.agent.hook.library.undertow;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/** Hooks Undertow's own handlers, for the requests that reach no other layer. */
public final class UndertowHandlerModule extends HookModule {
  private static final String LIBRARY = "Undertow handlers";
  private static final String HOOK = "UndertowHandlerHook";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(LIBRARY, HOOK, "io.undertow.server.Connectors", "executeRootHandler"),
        newHookPoint(
            LIBRARY,
            HOOK,
            "io.undertow.server.protocol.http2.Http2UpgradeHandler",
            "handleRequest"),
        newHookPoint(
            LIBRARY,
            HOOK,
            "io.undertow.security.handlers.AuthenticationCallHandler",
            "handleRequest"));
  }
}
