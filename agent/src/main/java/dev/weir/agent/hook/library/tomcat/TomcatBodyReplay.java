package dev.weir.agent.hook.library.tomcat;

import dev.weir.agent.hook.HookContext;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.coyote.ActionCode;
import org.apache.coyote.ActionHook;
import org.apache.coyote.InputBuffer;
import org.apache.coyote.Request;
import org.apache.tomcat.util.net.ApplicationBufferHandler;

/**
 * Replaces a request's protocol layer until the buffered bytes have been read. Tomcat's own replay
 * action cannot be followed by the rest of a body, and loses a pipelined request.
 */
final class TomcatBodyReplay implements InputBuffer, ActionHook {
  /** The name of the note that holds this object, which must not outlive the request. */
  static final String NOTE = "dev.weir.body";

  private final Request request;
  private final byte[] bytes;
  private final VarHandle hookField;
  private final InputBuffer protocolInput;
  private final ActionHook protocolHook;

  private TomcatBodyReplay(Request request, byte[] bytes, VarHandle hookField) {
    this.request = request;
    this.bytes = bytes;
    this.hookField = hookField;
    protocolInput = request.getInputBuffer();
    protocolHook = (ActionHook) hookField.getVolatile(request);
  }

  static void install(
      org.apache.catalina.connector.Request request, byte[] bytes, HookContext context) {
    TomcatBodyReplay replay =
        new TomcatBodyReplay(request.getCoyoteRequest(), bytes, findHookField(context));
    request.setNote(NOTE, (Runnable) replay::uninstall);
    replay.request.setInputBuffer(replay);
    replay.hookField.setVolatile(replay.request, replay);
  }

  @Override
  public int doRead(ApplicationBufferHandler handler) {
    uninstall();
    handler.setByteBuffer(ByteBuffer.wrap(bytes));
    return bytes.length;
  }

  @Override
  public int available() {
    return bytes.length;
  }

  @Override
  public void action(ActionCode code, Object parameter) {
    switch (code) {
      case AVAILABLE -> request.setAvailable(bytes.length);
      case REQUEST_BODY_FULLY_READ -> ((AtomicBoolean) parameter).set(false);
      case NB_READ_INTEREST -> ((AtomicBoolean) parameter).set(true);
      default -> protocolHook.action(code, parameter);
    }
  }

  private void uninstall() {
    if (hookField.compareAndSet(request, this, protocolHook)) {
      request.setInputBuffer(protocolInput);
    }
  }

  private static VarHandle findHookField(HookContext context) {
    try {
      return context
          .getPrivateLookup(Request.class)
          .findVarHandle(Request.class, "hook", ActionHook.class);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Cannot access the field hook of " + Request.class, e);
    }
  }
}
