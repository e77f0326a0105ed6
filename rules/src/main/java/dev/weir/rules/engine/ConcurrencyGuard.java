package dev.weir.rules.engine;

import static java.util.Objects.requireNonNull;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.concurrency.ConcurrencyLimiter;
import dev.weir.rules.concurrency.ConcurrencyPermit;
import dev.weir.rules.concurrency.QueuedCall;
import dev.weir.rules.match.PriorityMatcher;
import dev.weir.rules.model.ConcurrencySettings;
import dev.weir.rules.model.Priority;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adapts one rule's concurrency limit to {@link Guard}. */
final class ConcurrencyGuard implements Guard {
  private static final long RETRY_AFTER_MICROS = Clock.MICROS_PER_SECOND;

  private final Rule rule;
  private final ConcurrencyLimiter limiter;
  private final PriorityMatcher priorityMatcher;
  private final long maxWaitMicros;
  private final boolean adaptive;

  /**
   * Takes over the calls in flight and the queue of {@code previous}, the same rule's guard before
   * a reload.
   */
  ConcurrencyGuard(
      Rule rule,
      ConcurrencySettings settings,
      @Nullable ConcurrencyGuard previous,
      ActivationContext context) {
    this.rule = rule;
    priorityMatcher = new PriorityMatcher(rule, settings, context.trustedProxies());
    maxWaitMicros = Clock.toMicros(settings.maxWait());
    adaptive = settings.isAdaptive();
    if (previous == null) {
      limiter = new ConcurrencyLimiter(settings, context.clock());
    } else {
      limiter = previous.limiter;
      limiter.reconfigure(settings);
      if (rule.mode() != previous.rule.mode()) {
        limiter.admitQueuedCalls();
      }
    }
  }

  ConcurrencyLimiter getLimiter() {
    return limiter;
  }

  @Override
  public GuardPermit newPermit(Call call, String key) {
    Priority priority = priorityMatcher.findPriority(call);
    int route = adaptive ? hashRoute(call) : 0;
    return maxWaitMicros == 0
        ? new Permit(key, priority, route)
        : new QueueablePermit(key, priority, route);
  }

  @Override
  public void close() {
    limiter.admitQueuedCalls();
  }

  /** Hashes the HTTP method and the path, without the segments that have a digit, as ids do. */
  static int hashRoute(Call call) {
    String path = Objects.requireNonNullElse(call.getPath(), "");
    int hash = Objects.hashCode(call.getHttpMethod());
    int segmentHash = 0;
    boolean hasDigit = false;
    for (int index = 0; index <= path.length(); index++) {
      char character = index < path.length() ? path.charAt(index) : '/';
      if (character == '/') {
        hash = 31 * hash + (hasDigit ? 1 : segmentHash);
        segmentHash = 0;
        hasDigit = false;
      } else {
        segmentHash = 37 * segmentHash + character;
        hasDigit |= character >= '0' && character <= '9';
      }
    }
    return hash;
  }

  private static boolean isFailure(CallOutcome outcome) {
    return switch (outcome.kind()) {
      case RESPONDED, RETURNED -> outcome.status() >= 400;
      case FAILED, CANCELLED, CLIENT_LEFT, ABANDONED -> true;
    };
  }

  class Permit extends GuardPermit {
    private final String key;
    private final Priority priority;
    private final int route;

    /** Null while no permit is held. */
    private @Nullable ConcurrencyPermit held;

    Permit(String key, Priority priority, int route) {
      this.key = key;
      this.priority = priority;
      this.route = route;
    }

    final String getKey() {
      return key;
    }

    final Priority getPriority() {
      return priority;
    }

    final void setHeldPermit(@Nullable ConcurrencyPermit permit) {
      held = permit;
      if (permit != null) {
        permit.setRoute(route);
      }
    }

    @Override
    public final boolean tryAcquire(long nowMicros) {
      if (held == null) {
        setHeldPermit(limiter.tryAcquire(key, priority, nowMicros));
      }
      return held != null;
    }

    @Override
    public final Refusal createRefusal(long nowMicros) {
      return new Refusal(rule, Refusal.Reason.CONCURRENCY, RETRY_AFTER_MICROS);
    }

    @Override
    public final void release() {
      if (held != null) {
        held.release();
        held = null;
      }
    }

    @Override
    public final void startResponse(CallOutcome response, long startMicros) {
      requireNonNull(held).endLatency(startMicros, isFailure(response));
    }

    @Override
    public final void markStream() {
      requireNonNull(held).markStream();
    }

    @Override
    public final void complete(CallOutcome outcome, long startMicros) {
      if (outcome.kind() == CallOutcome.Kind.ABANDONED) {
        release();
      } else {
        requireNonNull(held).complete(startMicros, isFailure(outcome));
        held = null;
      }
    }
  }

  /** The permit of a rule with {@code wait}. */
  final class QueueablePermit extends Permit {
    private @Nullable QueuedCall queuedCall;

    private QueueablePermit(String key, Priority priority, int route) {
      super(key, priority, route);
    }

    Rule getRule() {
      return rule;
    }

    /** Queues the call, for a {@code wait} that is measured from {@code arrivalMicros}. */
    void enqueue(long arrivalMicros) {
      queuedCall =
          limiter.enqueue(getKey(), getPriority(), arrivalMicros, arrivalMicros + maxWaitMicros);
    }

    /** Valid only after {@link #enqueue}. */
    QueuedCall getQueuedCall() {
      return requireNonNull(queuedCall);
    }

    /** Ends the wait, and returns true if the permit is now held. */
    boolean leaveQueue() {
      ConcurrencyPermit granted = getQueuedCall().leaveQueue();
      setHeldPermit(granted);
      return granted != null;
    }

    /** A call that has queued keeps its permit, or it would queue again after every response. */
    @Override
    public void releaseForStoreWait() {
      if (queuedCall == null) {
        release();
      }
    }
  }
}
