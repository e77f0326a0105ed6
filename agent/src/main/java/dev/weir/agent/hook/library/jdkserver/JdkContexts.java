package dev.weir.agent.hook.library.jdkserver;

import com.sun.net.httpserver.HttpContext;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.handler.HandlerNotices;
import java.util.List;
import java.util.Set;

/** Selects the contexts of the JDK's server whose requests are guarded here. */
final class JdkContexts {
  private static final Set<String> METRICS_PATHS = Set.of("/metrics", "/prometheus");

  /** Parts of the package names of exporters, which agents relocate. */
  private static final List<String> EXPORTER_PACKAGES =
      List.of("io.prometheus.", "io.opentelemetry.", "org.jolokia.");

  private static final ClassValue<HandlerKind> HANDLER_KINDS =
      new ClassValue<>() {
        @Override
        protected HandlerKind computeValue(Class<?> type) {
          String name = type.getName();
          if (name.endsWith(".jersey.jdkhttp.JdkHttpHandlerContainer")) {
            return HandlerKind.INNER_LAYER;
          }
          for (String exporterPackage : EXPORTER_PACKAGES) {
            if (name.contains(exporterPackage)) {
              return HandlerKind.EXPORTER;
            }
          }
          return HandlerKind.APPLICATION;
        }
      };

  private static volatile boolean eventsWoven;

  private enum HandlerKind {
    APPLICATION,
    EXPORTER,
    INNER_LAYER
  }

  private JdkContexts() {}

  /** Returns true if {@code context} is guarded, and then ensures that its events are reported. */
  static boolean tryGuardContext(HttpContext context, HookContext hookContext) {
    Object handler = context.getHandler();
    if (handler == null) {
      return false;
    }
    HandlerKind kind = HANDLER_KINDS.get(handler.getClass());
    if (kind == HandlerKind.INNER_LAYER) {
      return false;
    }
    if (kind == HandlerKind.EXPORTER || METRICS_PATHS.contains(context.getPath())) {
      HandlerNotices.logExclusion(
          "Inbound rules do not guard "
              + context.getPath()
              + " on the JDK's server, because it is a metrics endpoint.");
      return false;
    }
    if (!eventsWoven) {
      weaveEvents(hookContext);
    }
    return true;
  }

  private static synchronized void weaveEvents(HookContext hookContext) {
    if (!eventsWoven) {
      hookContext.weaveHookPoints(new JdkServerModule().getEventHookPoints());
      eventsWoven = true;
    }
  }
}
