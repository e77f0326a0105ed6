package dev.weir.agent.log;

import dev.weir.rules.call.Refusal;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The local root span of OpenTelemetry's Java agent: that of the request that is being served. The
 * agent puts a relocated copy of its API on the boot class path, which this class calls by method
 * handles. Use it only after {@link #isAgentPresent} has returned true.
 */
final class RequestSpan {
  private static final String PREFIX = "io.opentelemetry.javaagent.shaded.";
  private static final String SPAN_CLASS = PREFIX + "io.opentelemetry.api.trace.Span";
  private static final String CONTEXT_CLASS = PREFIX + "io.opentelemetry.api.trace.SpanContext";
  private static final String ROOT_CLASS =
      PREFIX + "instrumentation.api.instrumenter.LocalRootSpan";

  private final Object span;

  /** Holds constant handles, which the JIT compiler can inline. */
  private static final class Api {
    private static final MethodHandle GET_ROOT = findMethod(ROOT_CLASS, "current");
    private static final MethodHandle GET_CONTEXT = findMethod(SPAN_CLASS, "getSpanContext");
    private static final MethodHandle IS_VALID = findMethod(CONTEXT_CLASS, "isValid");
    private static final MethodHandle GET_TRACE_ID = findMethod(CONTEXT_CLASS, "getTraceId");
    private static final MethodHandle SET_ATTRIBUTE =
        findMethod(SPAN_CLASS, "setAttribute", String.class, String.class);

    private static MethodHandle findMethod(String className, String name, Class<?>... parameters) {
      try {
        MethodHandle handle =
            MethodHandles.publicLookup()
                .unreflect(Class.forName(className, false, null).getMethod(name, parameters));
        return handle.asType(handle.type().erase());
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("OpenTelemetry's agent has no " + className + "#" + name, e);
      }
    }
  }

  private RequestSpan(Object span) {
    this.span = span;
  }

  static boolean isAgentPresent() {
    try {
      Class.forName(ROOT_CLASS, false, null);
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  /** Returns the span of the calling thread's request, or null if there is none. */
  static @Nullable RequestSpan findCurrent() {
    try {
      Object span = (Object) Api.GET_ROOT.invokeExact();
      Object context = (Object) Api.GET_CONTEXT.invokeExact(span);
      return (boolean) Api.IS_VALID.invokeExact(context) ? new RequestSpan(span) : null;
    } catch (Throwable e) {
      throw wrapError(e);
    }
  }

  String getTraceId() {
    try {
      Object context = (Object) Api.GET_CONTEXT.invokeExact(span);
      return (String) (Object) Api.GET_TRACE_ID.invokeExact(context);
    } catch (Throwable e) {
      throw wrapError(e);
    }
  }

  /** A shadow refusal has attributes of its own, so that it never replaces an enforced one. */
  void recordRefusal(Refusal refusal, boolean shadow) {
    setAttribute(shadow ? "weir.shadow.rule" : "weir.rule", refusal.rule().name());
    setAttribute(shadow ? "weir.shadow.reason" : "weir.reason", refusal.reason().getLabel());
    if (!refusal.limitName().isEmpty()) {
      setAttribute(shadow ? "weir.shadow.limit" : "weir.limit", refusal.limitName());
    }
  }

  private void setAttribute(Object name, Object value) {
    try {
      Object unused = (Object) Api.SET_ATTRIBUTE.invokeExact(span, name, value);
    } catch (Throwable e) {
      throw wrapError(e);
    }
  }

  private static RuntimeException wrapError(Throwable cause) {
    return new IllegalStateException("OpenTelemetry's agent failed: " + cause, cause);
  }
}
