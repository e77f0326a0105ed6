package dev.weir.agent.hook;

import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/** Describes the method that a hook is woven into, and gives the hook access to the agent. */
public interface HookContext {

  Engine getEngine();

  Class<?> getDeclaringClass();

  String getMethodName();

  MethodType getMethodType();

  /**
   * Returns a fixed-arity handle to the woven method. It uses no virtual dispatch, because an
   * override that called the method through {@code super} must not run a second time.
   *
   * @param isStatic whether the woven method is static
   */
  MethodHandle getMethodHandle(boolean isStatic) throws ReflectiveOperationException;

  /** Returns a lookup with private access to {@code target}, even if its module is not open. */
  MethodHandles.Lookup getPrivateLookup(Class<?> target) throws IllegalAccessException;

  /**
   * Reports an agent error. Use it in callbacks that run outside {@link Hook#onEnter} and {@link
   * Hook#onExit}, where nothing else catches exceptions.
   */
  void reportError(Throwable error);

  /** Runs {@code action} in such a callback, and reports an exception instead of throwing it. */
  default void runFailingOpen(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | LinkageError error) {
      reportError(error);
    }
  }

  /** Returns true if a class of the library named {@code libraryName} has been woven. */
  boolean isLibraryHooked(String libraryName);

  /** Weaves more hook points, also into loaded classes, until the JVM exits. */
  void weaveHookPoints(List<HookPoint> hookPoints);

  /** Reports an agent error that prevented a decision, and returns an unguarded admission. */
  default Admission failOpen(Throwable error) {
    reportError(error);
    return Admission.unguarded();
  }

  /**
   * Instantiates a class under {@code hook.library}, in a class loader that can resolve its
   * library, and passes this context to the constructor.
   *
   * @param libraryClass any class of the library, which identifies the library's class loader
   * @param className the binary name of the class to instantiate
   * @param usesJavax whether to remap the class's {@code jakarta} references to {@code javax}
   */
  Object newLibraryInstance(Class<?> libraryClass, String className, boolean usesJavax)
      throws ReflectiveOperationException;
}
