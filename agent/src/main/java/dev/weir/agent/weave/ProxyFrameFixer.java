package dev.weir.agent.weave;

import java.lang.reflect.Proxy;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Makes the methods of JDK proxies weavable. Java 25 omits their parameters from the stack map
 * frames, and Byte Buddy cannot insert advice without them. A proxy method never assigns to a
 * parameter, so its first frame can be rewritten to declare the locals unchanged.
 */
final class ProxyFrameFixer extends MethodVisitor {
  private boolean isFirstFrame = true;

  private ProxyFrameFixer(MethodVisitor delegate) {
    super(Opcodes.ASM9, delegate);
  }

  static MethodVisitor wrapIfProxy(TypeDescription type, MethodVisitor delegate) {
    TypeDescription.Generic superclass = type.getSuperClass();
    return superclass != null && superclass.asErasure().represents(Proxy.class)
        ? new ProxyFrameFixer(delegate)
        : delegate;
  }

  @Override
  public void visitFrame(
      int frameType,
      int localCount,
      Object @Nullable [] locals,
      int stackSize,
      Object @Nullable [] stack) {
    boolean omitsLocals =
        isFirstFrame && frameType == Opcodes.F_FULL && localCount == 0 && stackSize == 1;
    isFirstFrame = false;
    super.visitFrame(
        omitsLocals ? Opcodes.F_SAME1 : frameType, localCount, locals, stackSize, stack);
  }
}
