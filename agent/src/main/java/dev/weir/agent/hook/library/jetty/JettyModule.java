package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import java.util.List;

/** Hooks each of Jetty's servlet environments before the application's servlet filters. */
public final class JettyModule extends HookModule {
  private static final String HOOK = "JettyHook";
  private static final String CHANNEL_HOOK = "JettyChannelHook";

  private static final String EVENTS_LIBRARY = "Jetty response events";

  @Override
  public List<HookPoint> getHookPoints() {
    return List.of(
        newHookPoint(
            EVENTS_LIBRARY,
            CHANNEL_HOOK,
            "org.eclipse.jetty.ee8.nested.HttpChannelState",
            "onTimeout"),
        newHookPoint(
            EVENTS_LIBRARY,
            CHANNEL_HOOK,
            "org.eclipse.jetty.ee9.nested.HttpChannelState",
            "onTimeout"),
        newHookPoint(
            EVENTS_LIBRARY,
            "JettyFailureHook",
            "org.eclipse.jetty.server.internal.HttpChannelState",
            "onFailure"),
        newHookPoint(
            EVENTS_LIBRARY,
            CHANNEL_HOOK,
            "org.eclipse.jetty.server.HttpOutput",
            "channelWrite(Ljava/nio/ByteBuffer;ZL",
            "write(Ljava/nio/ByteBuffer;ZL"),
        newHookPoint(
            EVENTS_LIBRARY,
            CHANNEL_HOOK,
            "org.eclipse.jetty.server.HttpChannelState",
            "onTimeout",
            "completing",
            "completed",
            "onComplete",
            "abortResponse",
            "asyncError"),
        newHookPoint(
            EVENTS_LIBRARY,
            CHANNEL_HOOK,
            "org.eclipse.jetty.server.HttpChannelOverHttp",
            "earlyEOF"),
        newHookPoint(
            EVENTS_LIBRARY, CHANNEL_HOOK, "org.eclipse.jetty.server.HttpInput", "read([BII)"),
        newHookPoint(
            EVENTS_LIBRARY,
            "JettyInputHook",
            "org.eclipse.jetty.server.HttpInput",
            "read([BII)",
            "read(Ljava/nio/ByteBuffer;)",
            "available",
            "isFinished",
            "isReady",
            "setReadListener"),
        newHookPoint("Jetty", HOOK, "org.eclipse.jetty.servlet.ServletHandler", "doHandle"),
        newHookPoint("Jetty ee8", HOOK, "org.eclipse.jetty.ee8.servlet.ServletHandler", "doHandle"),
        newHookPoint("Jetty ee9", HOOK, "org.eclipse.jetty.ee9.servlet.ServletHandler", "doHandle"),
        newHookPoint(
            "Jetty ee10",
            HOOK,
            "org.eclipse.jetty.ee10.servlet.ServletHandler$MappedServlet",
            "handle"),
        newHookPoint(
            "Jetty ee11",
            HOOK,
            "org.eclipse.jetty.ee11.servlet.ServletHandler$MappedServlet",
            "handle"));
  }

  /** Jetty's own handlers load the other hooks' classes too, and are not guarded. */
  @Override
  protected boolean isListed(String hookClassName) {
    return hookClassName.endsWith(HOOK);
  }

  /** Some classes that {@code JettyChannelHook} is woven into reference no servlet type. */
  @Override
  protected boolean usesJavax(Class<?> wovenClass, boolean classFileUsesJavax)
      throws ClassNotFoundException {
    // Relative to the woven class, because Jetty may have been relocated.
    String className = wovenClass.getName();
    int serverIndex = className.lastIndexOf(".server.");
    return classFileUsesJavax
        || (serverIndex > 0
            && implementsJavaxInterface(
                className.substring(0, serverIndex).concat(".server.Request"), wovenClass));
  }
}
