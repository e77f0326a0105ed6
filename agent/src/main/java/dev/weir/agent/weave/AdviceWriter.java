package dev.weir.agent.weave;

import dev.weir.agent.hook.HookPoint;
import java.util.List;
import net.bytebuddy.ClassFileVersion;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.description.method.MethodDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.pool.TypePool;
import net.bytebuddy.utility.AsmClassReader;
import net.bytebuddy.utility.AsmClassWriter;
import net.bytebuddy.utility.OpenedClassReader;
import org.jspecify.annotations.Nullable;

/**
 * Inlines {@link HookAdvice} into the methods of a class. It adds no members, so it can retransform
 * a class that is already loaded. It applies the advice without Byte Buddy's type builder, whose
 * classes would lengthen the JVM's start.
 */
final class AdviceWriter extends ClassVisitor {
  private static final Advice ADVICE = parseAdvice();
  private static final int UNWEAVABLE_MODIFIERS =
      Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE | Opcodes.ACC_BRIDGE;

  /** Assigns a woven method the ID that its advice passes to the bridge. */
  interface MethodIdAllocator {
    int allocateId(HookPoint hookPoint, String methodName, String descriptor, boolean usesJavax);
  }

  private final TypePool typePool;
  private final TypeDescription type;
  private final ClassFileVersion version;
  private final boolean usesJavax;
  private final List<HookPoint> hookPoints;

  /** Has one element for each of {@link #hookPoints}. */
  private final boolean[] isMatched;

  private final MethodIdAllocator idAllocator;

  private AdviceWriter(
      ClassVisitor writer,
      TypePool typePool,
      String className,
      byte[] classFile,
      List<HookPoint> hookPoints,
      MethodIdAllocator idAllocator) {
    super(OpenedClassReader.ASM_API, writer);
    this.typePool = typePool;
    type = typePool.describe(className).resolve();
    version = ClassFileVersion.ofClassFile(classFile);
    usesJavax = ClassFiles.usesJavax(classFile);
    this.hookPoints = hookPoints;
    isMatched = new boolean[hookPoints.size()];
    this.idAllocator = idAllocator;
  }

  /**
   * Returns {@code classFile} with the advice in every method that {@code hookPoints} select.
   *
   * @throws NoSuchMethodException if a hook point selects no method that has a body
   */
  static byte[] insertAdvice(
      @Nullable ClassLoader loader,
      String className,
      byte[] classFile,
      List<HookPoint> hookPoints,
      MethodIdAllocator idAllocator)
      throws NoSuchMethodException {
    TypePool typePool =
        TypePool.Default.WithLazyResolution.of(
            new ClassFileLocator.Compound(
                ClassFileLocator.Simple.of(className, classFile),
                ClassFileLocator.ForClassLoader.of(loader)));
    AsmClassReader reader = AsmClassReader.Factory.Default.IMPLICIT.make(classFile);
    AsmClassWriter writer = AsmClassWriter.Factory.Default.IMPLICIT.make(0, reader, typePool);
    AdviceWriter adviceWriter =
        new AdviceWriter(
            writer.getVisitor(), typePool, className, classFile, hookPoints, idAllocator);
    reader.accept(adviceWriter, 0);
    for (int index = 0; index < hookPoints.size(); index++) {
      if (!adviceWriter.isMatched[index]) {
        HookPoint unmatched = hookPoints.get(index);
        throw new NoSuchMethodException(
            unmatched.className() + " has none of " + unmatched.methodSelectors());
      }
    }
    return writer.getBinaryRepresentation();
  }

  @Override
  public MethodVisitor visitMethod(
      int modifiers,
      String name,
      String descriptor,
      @Nullable String signature,
      String @Nullable [] exceptions) {
    MethodVisitor visitor = super.visitMethod(modifiers, name, descriptor, signature, exceptions);
    if ((modifiers & UNWEAVABLE_MODIFIERS) != 0 || name.startsWith("<")) {
      return visitor;
    }
    for (int index = 0; index < hookPoints.size(); index++) {
      HookPoint hookPoint = hookPoints.get(index);
      if (hookPoint.matchesMethod(name, descriptor)) {
        isMatched[index] = true;
        int methodId = idAllocator.allocateId(hookPoint, name, descriptor, usesJavax);
        visitor =
            ADVICE.wrap(
                type,
                findMethod(name, descriptor),
                visitor,
                new HooksLookupInstruction.MethodContext(type, version, methodId),
                typePool,
                /* writerFlags= */ 0,
                /* readerFlags= */ 0);
        visitor = ProxyFrameFixer.wrapIfProxy(type, visitor);
      }
    }
    return visitor;
  }

  private MethodDescription findMethod(String name, String descriptor) {
    for (MethodDescription method : type.getDeclaredMethods()) {
      if (method.getInternalName().equals(name) && method.getDescriptor().equals(descriptor)) {
        return method;
      }
    }
    throw new IllegalStateException(type.getName() + " does not declare " + name + descriptor);
  }

  private static Advice parseAdvice() {
    String className = HookAdvice.class.getName();
    try {
      return Advice.withCustomMapping()
          .bind(HookAdvice.BoundHooks.class, new HooksLookupInstruction(), Object.class)
          .to(
              HookAdvice.class,
              ClassFileLocator.Simple.of(className, BridgeInstaller.readRelocated(className)));
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("The agent jar lacks " + className, e);
    }
  }
}
