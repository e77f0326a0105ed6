package dev.weir.agent.hook.watchdog;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookFactory;
import dev.weir.agent.hook.HookPoint;
import dev.weir.agent.hook.Invocation;
import java.lang.invoke.VarHandle;
import java.net.Socket;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a thread's {@link Watchdog} on which {@link java.net.Socket} the thread is blocked. */
public final class SocketHook implements Hook<Watchdog> {
  private static final String LIBRARY_NAME = "JDBC sockets";

  @GuardedBy("SocketHook.class")
  private static boolean installed;

  /** Reads a stream's socket. Null if the woven method is the socket's own. */
  private final @Nullable VarHandle parentField;

  private SocketHook(HookContext context) throws ReflectiveOperationException {
    Class<?> type = context.getDeclaringClass();
    parentField =
        type == Socket.class
            ? null
            : context.getPrivateLookup(type).findVarHandle(type, "parent", Socket.class);
  }

  /** Weaves the JDK's sockets, at the first call only. A JVM that needs no watchdog has no hook. */
  public static synchronized void install(HookContext context) {
    if (!installed) {
      installed = true;
      HookFactory factory = (socketContext, usesJavax) -> new SocketHook(socketContext);
      context.weaveHookPoints(
          List.of(
              newHookPoint("java.net.Socket", "connect(Ljava/net/SocketAddress;I)", factory),
              newHookPoint("java.net.Socket$SocketInputStream", "read([BII)", factory),
              newHookPoint("java.net.Socket$SocketOutputStream", "write([BII)", factory)));
    }
  }

  @Override
  public @Nullable Watchdog onEnter(Invocation invocation) {
    Watchdog watchdog = Watchdog.findArmed();
    if (watchdog != null) {
      Object receiver = invocation.getReceiver();
      watchdog.onSocketCallStart(
          (Socket) (parentField == null ? receiver : parentField.get(receiver)));
    }
    return watchdog;
  }

  @Override
  public void onExit(Invocation invocation, Watchdog watchdog) {
    watchdog.onSocketCallEnd();
  }

  private static HookPoint newHookPoint(String className, String selector, HookFactory factory) {
    return new HookPoint(LIBRARY_NAME, className, List.of(selector), factory);
  }
}
