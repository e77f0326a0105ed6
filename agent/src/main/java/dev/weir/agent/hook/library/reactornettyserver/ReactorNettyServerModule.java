package dev.weir.agent.hook.library.reactornettyserver;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/** Hooks the call of a Reactor Netty server's handler, which its routes pass through too. */
public final class ReactorNettyServerModule extends HookModule {
  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(
            "Reactor Netty server",
            "ReactorNettyServerHook",
            "reactor.netty.http.server.HttpServer$HttpServerHandle",
            "onStateChange"));
  }
}
