package dev.weir.agent.hook.library.jetty;

import dev.weir.agent.hook.GetterChain;
import dev.weir.agent.hook.handler.HandlerTree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Describes the handlers of any version of Jetty, by reflection. */
final class JettyHandlerTree extends HandlerTree {
  private static final GetterChain CHILDREN = new GetterChain("getHandlers");
  private static final GetterChain CONTEXT_PATH = new GetterChain("getContextPath");
  private static final List<String> INNER_LAYER_SUFFIXES =
      List.of(
          ".servlet.ServletContextHandler",
          ".servlet.ServletHandler",
          ".nested.ContextHandler$CoreContextHandler",
          ".reactive.JettyCoreHttpHandlerAdapter",
          ".jersey.jetty.JettyHttpContainer",
          ".http_jetty.JettyHTTPHandler");

  @Override
  protected List<Mount> listChildren(Mount parent) {
    Object children = CHILDREN.getValue(parent.handler());
    Collection<?> handlers =
        children instanceof Object[] array
            ? java.util.Arrays.asList(array)
            : children instanceof Collection<?> list ? list : List.of();
    List<Mount> mounts = new ArrayList<>();
    for (Object handler : handlers) {
      if (handler != null) {
        String prefix =
            CONTEXT_PATH.getValue(handler) instanceof String path ? path : parent.prefix();
        mounts.add(new Mount(prefix.equals("/") ? "" : prefix, handler));
      }
    }
    return mounts;
  }

  @Override
  protected boolean isInnerLayer(String className) {
    for (String suffix : INNER_LAYER_SUFFIXES) {
      if (className.endsWith(suffix)) {
        return true;
      }
    }
    return false;
  }

  @Override
  protected boolean isRewriting(String className) {
    return className.endsWith(".handler.RewriteHandler");
  }

  /** Jetty's other classes log, redirect, respond with 404, or have no children yet. */
  @Override
  protected boolean isAuxiliary(Object handler) {
    String className = handler.getClass().getName();
    return className.contains(".jetty.server.")
        && !className.endsWith(".ResourceHandler")
        && !className.endsWith(".ContextHandler");
  }
}
