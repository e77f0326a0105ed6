package dev.weir.agent.weave;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookFactory;
import dev.weir.agent.hook.HookPoint;
import dev.weir.agent.hook.LibraryHookFactory;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A method that contains the advice, and its hooks. Several class loaders may define a class with
 * the same name, so each hook is stored as a {@link ClassValue} and is garbage collected with its
 * class.
 */
final class WovenMethod extends ClassValue<Hook<?>> {
  private final WovenMethodRegistry registry;
  private final HookPoint hookPoint;
  private final String name;
  private final String descriptor;
  private final boolean usesJavax;

  WovenMethod(
      WovenMethodRegistry registry,
      HookPoint hookPoint,
      String name,
      String descriptor,
      boolean usesJavax) {
    this.registry = registry;
    this.hookPoint = hookPoint;
    this.name = name;
    this.descriptor = descriptor;
    this.usesJavax = usesJavax;
  }

  String getName() {
    return name;
  }

  String getDescriptor() {
    return descriptor;
  }

  boolean isLibraryHooked(String libraryName) {
    return registry.getWeaver().getHookedLibraries().contains(libraryName);
  }

  void weaveHookPoints(List<HookPoint> hookPoints) {
    registry.getWeaver().weaveHookPoints(hookPoints);
  }

  /** Returns null if {@code wovenClass} has the name that its hook point states. */
  @Nullable Relocation findRelocation(Class<?> wovenClass) {
    return Relocation.infer(hookPoint.className(), wovenClass.getName());
  }

  void reportError(Throwable error) {
    registry.getErrorReporter().reportError("the " + hookPoint.libraryName() + " hook", error);
  }

  /** Creates the hook. If that fails, reports the error and returns a hook that does nothing. */
  @Override
  protected Hook<?> computeValue(Class<?> wovenClass) {
    boolean isOutermostScope = AgentScope.enter();
    try {
      HookContext context =
          new DefaultHookContext(
              this,
              wovenClass,
              registry.getEngine(),
              registry.getInstrumentation(),
              new AtomicReference<>());
      HookFactory factory = hookPoint.hookFactory();
      Hook<?> hook = factory.createHook(context, usesJavax);
      return JdkMethodHook.isJdkClass(wovenClass) && !(factory instanceof LibraryHookFactory)
          ? new JdkMethodHook<>(hook)
          : hook;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      reportError(e.getCause() == null ? e : e.getCause());
      return invocation -> null;
    } finally {
      AgentScope.exit(isOutermostScope);
    }
  }
}
