package dev.weir.agent.body;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/**
 * The bytes of a request's body that a hook has read before the application. It grows as they
 * arrive, and a reader stops once it {@link #isOverLimit}.
 */
public final class BodyBuffer {
  /** How long a hook waits for a body that only shadow rules read. */
  public static final long SHADOW_TIMEOUT_MILLIS = 100;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  /**
   * Returns true if {@code request} may be a duplex stream, whose client waits for the response
   * before it ends the body. Such a body must not be read.
   */
  public static boolean isDuplex(Call request) {
    String contentType = request.getHeader("Content-Type");
    return "CONNECT".equals(request.getHttpMethod())
        || (contentType != null && contentType.startsWith("application/grpc"));
  }

  /**
   * Returns true if reading the body of {@code request} may send {@code 100 Continue}, which the
   * application may mean to withhold. Shadow rules do not read such a body.
   */
  public static boolean expectsContinue(Call request) {
    return request.getHeader("Expect") != null;
  }

  /** Copies and consumes the remaining bytes of {@code source}. */
  public void append(ByteBuffer source) {
    byte[] copy = new byte[source.remaining()];
    source.get(copy);
    bytes.writeBytes(copy);
  }

  public int getSize() {
    return bytes.size();
  }

  public boolean isEmpty() {
    return bytes.size() == 0;
  }

  public boolean isOverLimit() {
    return bytes.size() > RequestBody.MAX_BYTES;
  }

  /** Returns a copy of the bytes. */
  public byte[] toByteArray() {
    return bytes.toByteArray();
  }
}
