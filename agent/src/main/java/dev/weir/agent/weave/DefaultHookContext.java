package dev.weir.agent.weave;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookPoint;
import dev.weir.rules.engine.Engine;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The context of a woven method in one loaded class. It is a record because the JIT compiler treats
 * a record's fields as constants, so a hook that is also a record gets {@code engine} as one.
 *
 * @param cachedMethodHandle empty until the first call of {@link #getMethodHandle}
 */
record DefaultHookContext(
    WovenMethod method,
    Class<?> wovenClass,
    Engine engine,
    Instrumentation instrumentation,
    AtomicReference<@Nullable MethodHandle> cachedMethodHandle)
    implements HookContext {

  @Override
  public Engine getEngine() {
    return engine;
  }

  @Override
  public Class<?> getDeclaringClass() {
    return wovenClass;
  }

  @Override
  public String getMethodName() {
    return method.getName();
  }

  @Override
  public MethodType getMethodType() {
    return MethodType.fromMethodDescriptorString(
        method.getDescriptor(), wovenClass.getClassLoader());
  }

  @Override
  public MethodHandle getMethodHandle(boolean isStatic) throws ReflectiveOperationException {
    MethodHandle handle = cachedMethodHandle.get();
    if (handle == null) {
      handle = findMethodHandle(isStatic).asFixedArity();
      cachedMethodHandle.set(handle);
    }
    return handle;
  }

  @Override
  public MethodHandles.Lookup getPrivateLookup(Class<?> target) throws IllegalAccessException {
    return BridgeInstaller.getPrivateLookup(target, instrumentation);
  }

  @Override
  public boolean isLibraryHooked(String libraryName) {
    return method.isLibraryHooked(libraryName);
  }

  @Override
  public void weaveHookPoints(List<HookPoint> hookPoints) {
    method.weaveHookPoints(hookPoints);
  }

  @Override
  public void reportError(Throwable error) {
    method.reportError(error);
  }

  @Override
  public Object newLibraryInstance(Class<?> libraryClass, String className, boolean usesJavax)
      throws ReflectiveOperationException {
    return HookClassLoader.forLibraryLoader(
            libraryClass.getClassLoader(), usesJavax, method.findRelocation(wovenClass))
        .loadClass(className)
        .getConstructor(HookContext.class)
        .newInstance(this);
  }

  private MethodHandle findMethodHandle(boolean isStatic) throws ReflectiveOperationException {
    MethodHandles.Lookup lookup = getPrivateLookup(wovenClass);
    return isStatic
        ? lookup.findStatic(wovenClass, getMethodName(), getMethodType())
        : lookup.findSpecial(wovenClass, getMethodName(), getMethodType(), wovenClass);
  }
}
