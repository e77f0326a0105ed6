package dev.weir.testing.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Reserves ports until this JVM exits, so that test JVMs that run in parallel never take the port
 * of another's stopped server. A reservation is a lock on one byte of a shared file.
 */
final class PortReservations {
  private static final FileChannel LOCK_FILE = openLockFile();

  private PortReservations() {}

  static boolean tryReserve(int port) {
    try {
      return LOCK_FILE.tryLock(port, 1, /* shared= */ false) != null;
    } catch (OverlappingFileLockException reservedByThisJvm) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static FileChannel openLockFile() {
    String name = "weir-ports-" + System.getProperty("user.name") + ".lock";
    try {
      return FileChannel.open(
          Path.of(System.getProperty("java.io.tmpdir"), name),
          StandardOpenOption.CREATE,
          StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
