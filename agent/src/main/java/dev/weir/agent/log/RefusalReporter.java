package dev.weir.agent.log;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.engine.RefusalObserver;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes each refusal to the refusal log and to the request's span. If there is neither, a call
 * gets no observer. An error here never changes the decision on a call.
 */
final class RefusalReporter implements RefusalObserver.Factory {
  private static final Logger LOG = LoggerFactory.getLogger(RefusalReporter.class);

  /** {@code UNKNOWN} until the first call, since the other agent may start after Weir. */
  private enum Tracing {
    UNKNOWN,
    PRESENT,
    ABSENT
  }

  private final AtomicBoolean errorLogged = new AtomicBoolean();
  private volatile @Nullable RefusalLog refusalLog;
  private volatile Tracing tracing = Tracing.UNKNOWN;

  /** Null stops the logging of single refusals. */
  void setRefusalLog(@Nullable RefusalLog refusalLog) {
    this.refusalLog = refusalLog;
  }

  @Override
  public @Nullable RefusalObserver createObserver(Call call) {
    RefusalLog log = refusalLog;
    if (log == null && tracing == Tracing.ABSENT) {
      return null;
    }
    try {
      RequestSpan span = findSpan();
      return log == null && span == null
          ? null
          : new CallObserver(log, log == null ? null : CallSnapshot.of(call), span);
    } catch (RuntimeException | LinkageError e) {
      logFirstError(e);
      return null;
    }
  }

  private @Nullable RequestSpan findSpan() {
    if (tracing == Tracing.UNKNOWN) {
      tracing = RequestSpan.isAgentPresent() ? Tracing.PRESENT : Tracing.ABSENT;
    }
    try {
      return tracing == Tracing.PRESENT ? RequestSpan.findCurrent() : null;
    } catch (IllegalStateException e) {
      if (e.getCause() instanceof LinkageError) {
        tracing = Tracing.ABSENT;
      }
      logFirstError(e);
      return null;
    }
  }

  private void logFirstError(Throwable error) {
    if (!errorLogged.getAndSet(true)) {
      LOG.warn("Refusals may be missing from the log or from spans", error);
    }
  }

  private final class CallObserver implements RefusalObserver {
    private final @Nullable RefusalLog log;
    private final @Nullable CallSnapshot call;
    private final @Nullable RequestSpan span;

    CallObserver(
        @Nullable RefusalLog log, @Nullable CallSnapshot call, @Nullable RequestSpan span) {
      this.log = log;
      this.call = call;
      this.span = span;
    }

    @Override
    public void onRefusal(ActiveRule rule, Refusal refusal, String key, boolean shadow) {
      try {
        if (log != null && call != null) {
          log.recordRefusal(rule, refusal, key, shadow, call, span);
        }
        if (span != null) {
          span.recordRefusal(refusal, shadow);
        }
      } catch (RuntimeException e) {
        logFirstError(e);
      }
    }
  }
}
