package dev.weir.agent.weave;

import net.bytebuddy.ClassFileVersion;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.implementation.Implementation;
import net.bytebuddy.implementation.bytecode.StackManipulation;
import net.bytebuddy.implementation.bytecode.constant.ClassConstant;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;

/**
 * Emits the bytecode that pushes a woven method's {@code Hooks} onto the operand stack: {@code
 * invokedynamic} where the class file version allows it, and a static call otherwise.
 */
final class HooksLookupInstruction extends StackManipulation.AbstractBase {
  private static final String BRIDGE_INTERNAL_NAME = BridgeInstaller.RUNTIME_PREFIX + "Bridge";
  private static final String HOOKS_DESCRIPTOR = "L" + BridgeInstaller.RUNTIME_PREFIX + "Hooks;";
  private static final Handle BOOTSTRAP_METHOD =
      new Handle(
          Opcodes.H_INVOKESTATIC,
          BRIDGE_INTERNAL_NAME,
          "linkCallSite",
          "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;)"
              + "Ljava/lang/invoke/CallSite;",
          false);

  /** Passes a method's ID through the advice, which all methods share. */
  static final class MethodContext extends Implementation.Context.Disabled {
    private final int methodId;

    MethodContext(TypeDescription wovenType, ClassFileVersion version, int methodId) {
      super(
          wovenType,
          version,
          version.isAtLeast(ClassFileVersion.JAVA_V6)
              ? FrameGeneration.GENERATE
              : FrameGeneration.DISABLED);
      this.methodId = methodId;
    }
  }

  @Override
  public Size apply(MethodVisitor visitor, Implementation.Context context) {
    int methodId = ((MethodContext) context).methodId;
    if (context.getClassFileVersion().isAtLeast(ClassFileVersion.JAVA_V7)) {
      visitor.visitInvokeDynamicInsn(
          Integer.toString(methodId), "()" + HOOKS_DESCRIPTOR, BOOTSTRAP_METHOD);
    } else {
      ClassConstant.of(context.getInstrumentedType()).apply(visitor, context);
      visitor.visitLdcInsn(methodId);
      visitor.visitMethodInsn(
          Opcodes.INVOKESTATIC,
          BRIDGE_INTERNAL_NAME,
          "getHooks",
          "(Ljava/lang/Class;I)" + HOOKS_DESCRIPTOR,
          false);
    }
    return new Size(1, 2);
  }
}
