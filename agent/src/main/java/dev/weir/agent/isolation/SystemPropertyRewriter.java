package dev.weir.agent.isolation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassWriter;

/**
 * Rewrites a bundled library's class, as it loads, to read system properties through {@link
 * LibraryProperties}. It changes only the constant pool, because parsing every method would make
 * the JIT compiler spend megabytes of memory on compiling ASM.
 */
public final class SystemPropertyRewriter implements UnaryOperator<byte[]> {
  private static final String REPLACEMENT_OWNER = "dev/weir/agent/isolation/LibraryProperties";
  private static final int METHOD_REF_TAG = 10;

  @Override
  public byte[] apply(byte[] classFile) {
    if (!hasGetterName(classFile)) {
      return classFile;
    }
    String content = new String(classFile, ISO_8859_1);
    boolean mayReadProperties =
        (content.contains("getProperty") && content.contains("java/lang/System"))
            || (content.contains("getBoolean") && content.contains("java/lang/Boolean"));
    return mayReadProperties ? rewriteMethodRefs(classFile) : classFile;
  }

  /**
   * Looks for a constant that starts with {@code get} and has a getter's length. Copying every
   * class into a string would add megabytes of garbage to the JVM's start.
   */
  private static boolean hasGetterName(byte[] classFile) {
    for (int index = 1; index + 3 < classFile.length; index++) {
      if (classFile[index] == 'g' && classFile[index + 1] == 'e' && classFile[index + 2] == 't') {
        int length = classFile[index - 1];
        byte initial = classFile[index + 3];
        if ((initial == 'P' && length == "getProperty".length())
            || (initial == 'B' && length == "getBoolean".length())) {
          return true;
        }
      }
    }
    return false;
  }

  private static byte[] rewriteMethodRefs(byte[] classFile) {
    ClassReader reader = new ClassReader(classFile);
    ClassWriter writer = new ClassWriter(reader, 0);
    int ownerIndex = writer.newClass(REPLACEMENT_OWNER);
    reader.accept(writer, 0);
    // The copy's constant pool starts with the original's, so the item offsets are the same.
    ByteBuffer copy = ByteBuffer.wrap(writer.toByteArray());
    char[] buffer = new char[reader.getMaxStringLength()];
    for (int index = 1; index < reader.getItemCount(); index++) {
      int itemOffset = reader.getItem(index);
      if (isPropertyGetterRef(reader, itemOffset, buffer)) {
        copy.putShort(itemOffset, (short) ownerIndex);
      }
    }
    return copy.array();
  }

  private static boolean isPropertyGetterRef(ClassReader reader, int itemOffset, char[] buffer) {
    // The offset is 0 for the unused constant pool slot after a long or a double.
    if (itemOffset == 0 || reader.readByte(itemOffset - 1) != METHOD_REF_TAG) {
      return false;
    }
    String owner = reader.readClass(itemOffset, buffer);
    String name = reader.readUTF8(reader.getItem(reader.readUnsignedShort(itemOffset + 2)), buffer);
    return (owner.equals("java/lang/System") && name.equals("getProperty"))
        || (owner.equals("java/lang/Boolean") && name.equals("getBoolean"));
  }
}
