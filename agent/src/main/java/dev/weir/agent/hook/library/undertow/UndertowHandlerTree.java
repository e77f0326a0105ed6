package dev.weir.agent.hook.library.undertow;

import static java.util.Objects.requireNonNull;

import dev.weir.agent.hook.FieldReader;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.handler.HandlerTree;
import io.undertow.server.HttpHandler;
import io.undertow.server.handlers.PathHandler;
import io.undertow.server.handlers.ResponseCodeHandler;
import io.undertow.util.PathMatcher;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Describes Undertow's handlers. They have no API for their children, so those are the handlers in
 * their fields, which includes what a lambda has captured.
 */
final class UndertowHandlerTree extends HandlerTree {
  private static final FieldReader PATH_MATCHER = new FieldReader("pathMatcher");
  private static final FieldReader DEFAULT_HANDLER = new FieldReader("defaultHandler");
  private static final FieldReader EXACT_PATHS = new FieldReader("exactPathMatches");

  private final HookContext context;

  UndertowHandlerTree(HookContext context) {
    this.context = context;
  }

  @Override
  protected List<Mount> listChildren(Mount parent) {
    List<Mount> children = new ArrayList<>();
    if (parent.handler() instanceof PathHandler router) {
      PathMatcher<?> matcher =
          (PathMatcher<?>) requireNonNull(PATH_MATCHER.getValue(router, context));
      Map<Object, @Nullable Object> handlersByPath = new HashMap<>(matcher.getPaths());
      ((Map<?, ?>) requireNonNull(EXACT_PATHS.getValue(matcher, context)))
          .forEach(handlersByPath::putIfAbsent);
      handlersByPath.put("", DEFAULT_HANDLER.getValue(matcher, context));
      handlersByPath.forEach(
          (path, handler) -> addChild(children, parent.prefix() + path, handler));
      return children;
    }
    for (Class<?> type = parent.handler().getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (leadsToChild(field)) {
          addChild(children, parent.prefix(), readField(field, parent.handler()));
        }
      }
    }
    return children;
  }

  @Override
  protected boolean isInnerLayer(String className) {
    return className.endsWith(".servlet.handlers.ServletInitialHandler")
        || className.endsWith(".reactive.UndertowHttpHandlerAdapter");
  }

  @Override
  protected boolean isRewriting(String className) {
    return className.endsWith(".PredicatesHandler") || className.endsWith(".SetAttributeHandler");
  }

  @Override
  protected boolean isAuxiliary(Object handler) {
    return handler instanceof ResponseCodeHandler;
  }

  /** WildFly, for one, reaches its deployments through fields of other types. */
  @Override
  protected boolean mayHideInnerLayer() {
    return context.isLibraryHooked("Undertow") || context.isLibraryHooked("WebFlux");
  }

  /** The root handler of an upgraded connection is an inner class of the upgrade handler. */
  private static boolean leadsToChild(Field field) {
    return !Modifier.isStatic(field.getModifiers())
        && (HttpHandler.class.isAssignableFrom(field.getType())
            || field.getType().getName().contains(".http2.Http2UpgradeHandler$"));
  }

  private static void addChild(List<Mount> children, String prefix, @Nullable Object handler) {
    if (handler != null) {
      children.add(new Mount(prefix, handler));
    }
  }

  private @Nullable Object readField(Field field, Object handler) {
    try {
      if (!field.trySetAccessible()) {
        // Opens the handler's module.
        context.getPrivateLookup(field.getDeclaringClass());
      }
      return field.trySetAccessible() ? field.get(handler) : null;
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Cannot read " + field, e);
    }
  }
}
