package dev.weir.agent.hook.library.jdkserver;

import java.io.IOException;
import java.io.OutputStream;

/**
 * Reports the end of a response's body: its close, a failed write, or its last byte, since a
 * handler may omit the close.
 */
final class ObservedResponseStream extends OutputStream {
  private final OutputStream body;
  private final Runnable endAction;

  /** Not positive if the length is unknown. The application orders its calls, on any thread. */
  private long remainingBytes;

  ObservedResponseStream(OutputStream body, Runnable endAction) {
    this.body = body;
    this.endAction = endAction;
  }

  void expectLength(long length) {
    remainingBytes = length;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      body.write(bytes, offset, length);
    } catch (IOException e) {
      endAction.run();
      throw e;
    }
    if (remainingBytes > 0) {
      remainingBytes -= length;
      if (remainingBytes == 0) {
        endAction.run();
      }
    }
  }

  @Override
  public void flush() throws IOException {
    try {
      body.flush();
    } catch (IOException e) {
      endAction.run();
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    try {
      body.close();
    } finally {
      endAction.run();
    }
  }
}
