package dev.weir.agent.hook;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reports a failed read of the request body, which the application may map to any status. */
public final class ObservedRequestStream extends FilterInputStream {
  private final InboundResponse events;

  public ObservedRequestStream(InputStream body, InboundResponse events) {
    super(body);
    this.events = events;
  }

  @Override
  public int read() throws IOException {
    try {
      return in.read();
    } catch (IOException e) {
      events.onClientLeft();
      throw e;
    }
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    try {
      return in.read(buffer, offset, length);
    } catch (IOException e) {
      events.onClientLeft();
      throw e;
    }
  }
}
