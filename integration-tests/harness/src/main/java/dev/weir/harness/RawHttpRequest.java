package dev.weir.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/** One request on a loopback connection of its own, which a test can abandon at any point. */
public final class RawHttpRequest implements AutoCloseable {
  private static final int DATA_FRAME = 0;
  private static final int HEADERS_FRAME = 1;
  private static final int RST_STREAM_FRAME = 3;
  private static final int SETTINGS_FRAME = 4;
  private static final int END_STREAM_FLAG = 1;
  private static final int ACK_FLAG = 1;
  private static final int END_HEADERS_FLAG = 4;
  private static final int STREAM_ID = 1;
  private static final int AUTHORITY_INDEX = 1;
  private static final int METHOD_INDEX = 2;
  private static final int PATH_INDEX = 4;
  private static final int SCHEME_INDEX = 6;
  private static final byte[] CANCEL_ERROR_CODE = {0, 0, 0, 8};

  private final Socket socket;
  private final DataInputStream input;
  private final boolean isHttp2;

  private RawHttpRequest(int port, boolean isHttp2) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout((int) ForkedProcess.DEFAULT_TIMEOUT.toMillis());
    input = new DataInputStream(socket.getInputStream());
    this.isHttp2 = isHttp2;
  }

  /**
   * Sends an HTTP/1.1 request.
   *
   * @param remainder what follows the {@code Host} line: headers, an empty line and any body
   */
  public static RawHttpRequest sendHttp1(int port, String method, String target, String remainder)
      throws IOException {
    RawHttpRequest request = new RawHttpRequest(port, /* isHttp2= */ false);
    request.writeText(method + " " + target + " HTTP/1.1\r\nHost: localhost\r\n" + remainder);
    return request;
  }

  /** Sends a cleartext HTTP/2 request. The body of a POST stays incomplete. */
  public static RawHttpRequest sendHttp2(int port, String method, String target)
      throws IOException {
    RawHttpRequest request = new RawHttpRequest(port, /* isHttp2= */ true);
    request.writeText("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    request.writeFrame(SETTINGS_FRAME, 0, 0, new byte[0]);
    request.skipFramesThrough(SETTINGS_FRAME);
    request.writeFrame(SETTINGS_FRAME, ACK_FLAG, 0, new byte[0]);
    request.writeFrame(
        HEADERS_FRAME,
        END_HEADERS_FLAG | (method.equals("POST") ? 0 : END_STREAM_FLAG),
        STREAM_ID,
        encodePseudoHeaders(method, target));
    if (method.equals("POST")) {
      request.writeFrame(DATA_FRAME, 0, STREAM_ID, new byte[1]);
    }
    return request;
  }

  /** Blocks until the response's headers begin to arrive. */
  public void awaitResponseStart() throws IOException {
    if (isHttp2) {
      skipFramesThrough(HEADERS_FRAME);
    } else {
      readStatus();
    }
  }

  /** Reads the status of an HTTP/1.1 response. */
  public int readStatus() throws IOException {
    String statusLinePrefix = new String(input.readNBytes(12), ISO_8859_1);
    if (statusLinePrefix.length() < 12) {
      throw new EOFException("The connection closed after '" + statusLinePrefix + "'");
    }
    return Integer.parseInt(statusLinePrefix.substring(9));
  }

  /** Cancels the HTTP/2 stream, and leaves the connection open. */
  public void cancelStream() throws IOException {
    writeFrame(RST_STREAM_FRAME, 0, STREAM_ID, CANCEL_ERROR_CODE);
  }

  /** Closes the connection with a TCP reset. */
  public void resetConnection() throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /**
   * Encodes HPACK literals without indexing. The names are indexes of the static table, as Helidon
   * requires. {@code target} must be shorter than 127 bytes.
   */
  private static byte[] encodePseudoHeaders(String method, String target) {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    new TreeMap<>(
            Map.of(
                AUTHORITY_INDEX,
                "localhost",
                METHOD_INDEX,
                method,
                PATH_INDEX,
                target,
                SCHEME_INDEX,
                "http"))
        .forEach((nameIndex, value) -> {
          block.write(nameIndex);
          block.write(value.length());
          block.writeBytes(value.getBytes(ISO_8859_1));
        });
    return block.toByteArray();
  }

  private void skipFramesThrough(int frameType) throws IOException {
    int lengthAndType;
    do {
      lengthAndType = input.readInt();
      input.skipNBytes(5L + (lengthAndType >>> 8));
    } while ((lengthAndType & 0xff) != frameType);
  }

  private void writeFrame(int type, int flags, int streamId, byte[] payload) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(9 + payload.length);
    frame.putInt(payload.length << 8 | type).put((byte) flags).putInt(streamId).put(payload);
    socket.getOutputStream().write(frame.array());
  }

  private void writeText(String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
  }
}
