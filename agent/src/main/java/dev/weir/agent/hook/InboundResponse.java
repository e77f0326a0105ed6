package dev.weir.agent.hook;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.rules.call.CallOutcome;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Derives the outcome of an inbound request from the events that its server reports, in any order
 * and from any thread. The rule is the same on every server:
 *
 * <ul>
 *   <li>The status that the server commits is the outcome, whatever was thrown before or after.
 *   <li>If the client disconnected before that, the status may result from the disconnect. The
 *       request is then neither a success nor a failure, and every {@code charge} applies.
 *   <li>Permits are released once the application has finished and the outcome is known.
 * </ul>
 *
 * <p>The outermost layer must call either {@link #onEnd} or {@link #complete}, however the request
 * ends. The other events refine the outcome, or release the permits sooner.
 */
public final class InboundResponse {
  private static final int SWITCHING_PROTOCOLS = 101;
  private static final String EVENT_STREAM_TYPE = "text/event-stream";
  private static final CallOutcome CLIENT_LEFT = CallOutcome.clientLeft(CallOutcome.UNKNOWN_STATUS);

  private final InboundAdmissions admissions;

  /** Null unless the request is sampled for the list of routes. */
  private final @Nullable IntConsumer statusObserver;

  /** Null unless the outermost layer reports the rules that use {@code user} and were skipped. */
  private volatile @Nullable IntConsumer userGapObserver;

  /** Set by the commit or the disconnect, whichever is first. */
  @GuardedBy("this")
  private @Nullable CallOutcome outcome;

  @GuardedBy("this")
  private HandlerState handlerState = HandlerState.DETACHED;

  @GuardedBy("this")
  private boolean ended;

  @GuardedBy("this")
  private int innerHandlerCount;

  /** True if the status follows the body, so that the commit is no outcome. */
  private volatile boolean trailersExpected;

  private volatile boolean streamWithTrailers;

  private enum HandlerState {
    /** The application may be working, but on no thread that the layer observes. */
    DETACHED,
    RUNNING,
    FINISHED
  }

  InboundResponse(InboundAdmissions admissions, @Nullable IntConsumer statusObserver) {
    this.statusObserver = statusObserver;
    this.admissions = admissions;
  }

  /** The application starts to handle the request, and holds its permits until it returns. */
  public synchronized void onHandlerStart() {
    handlerState = HandlerState.RUNNING;
  }

  /**
   * The application has returned or thrown.
   *
   * @param suspended whether it continues asynchronously, until {@link #onEnd}
   */
  public void onHandlerEnd(boolean suspended) {
    synchronized (this) {
      handlerState = suspended ? HandlerState.DETACHED : HandlerState.FINISHED;
    }
    completeIfFinished();
  }

  /**
   * An inner layer starts to run application code, on a thread that the outermost layer does not
   * observe. The request holds its permits until {@link #onInnerHandlerEnd}, even if it ends first.
   */
  public synchronized void onInnerHandlerStart() {
    innerHandlerCount++;
  }

  /** The code that {@link #onInnerHandlerStart} announced has returned or thrown. */
  public void onInnerHandlerEnd() {
    synchronized (this) {
      innerHandlerCount--;
    }
    completeIfFinished();
  }

  /** The client has closed the connection, reset the stream, or failed to send the request body. */
  public void onClientLeft() {
    trySetOutcome(CLIENT_LEFT);
  }

  /** Returns false if no rule uses the outcome, so that a disconnect need not be detected. */
  public boolean isOutcomeRequired() {
    return admissions.isOutcomeRequired();
  }

  /**
   * Adds the quota headers to those that the application has set. Call it as the server commits the
   * response, when neither the application nor an error handler can discard them.
   */
  public void addQuotaHeaders(ResponseHeaders headers) {
    admissions.writeQuotaHeaders((name, value) -> QuotaHeaderMerger.merge(name, value, headers));
  }

  /**
   * The server is committing {@code status}. An interim status is ignored.
   *
   * @param headerReader returns the value of a response header
   */
  public void onCommit(int status, Function<String, ? extends @Nullable Object> headerReader) {
    if (trailersExpected || (status < 200 && status != SWITCHING_PROTOCOLS)) {
      return;
    }
    reportStatus(status);
    CallOutcome response = createOutcome(status, headerReader);
    admissions.recordResponseHeaders(headerReader);
    boolean committedFirst = trySetOutcome(response);
    if (admissions.isOutcomeRequired()) {
      markIfStream(status, headerReader);
      if (!completeIfFinished() && committedFirst) {
        admissions.startResponse(response);
      }
    }
  }

  /**
   * The status follows the body, as in gRPC. Any layer may report this before the commit, and then
   * passes that status to {@link #complete}.
   *
   * @param isStream whether the duration of the request says nothing about load
   */
  public void expectTrailers(boolean isStream) {
    trailersExpected = true;
    if (isStream) {
      streamWithTrailers = true;
      admissions.markStream();
    }
  }

  /** After {@link #expectTrailers}, the application sends its headers: a stream is now open. */
  public void onHeadersBeforeTrailers() {
    if (streamWithTrailers) {
      admissions.startResponse(CallOutcome.responded(200, null));
    }
  }

  /** The server has finished with the request. If nothing was committed, the client has left. */
  public void onEnd() {
    synchronized (this) {
      ended = true;
      if (outcome == null) {
        outcome = CLIENT_LEFT;
      }
    }
    completeIfFinished();
  }

  /** Ends the request with the final {@code status}, without waiting for {@link #onEnd}. */
  public void complete(int status, Function<String, ? extends @Nullable Object> headerReader) {
    reportStatus(status);
    if (admissions.isOutcomeRequired()) {
      markIfStream(status, headerReader);
      admissions.recordResponseHeaders(headerReader);
      admissions.complete(hasClientLeft() ? CLIENT_LEFT : createOutcome(status, headerReader));
    }
  }

  void setUserGapObserver(IntConsumer observer) {
    userGapObserver = observer;
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  private void reportStatus(int status) {
    if (statusObserver != null) {
      statusObserver.accept(status);
    }
    IntConsumer observer = userGapObserver;
    if (observer != null) {
      observer.accept(status);
    }
  }

  private synchronized boolean hasClientLeft() {
    return outcome != null && outcome.kind() == CallOutcome.Kind.CLIENT_LEFT;
  }

  private synchronized boolean trySetOutcome(CallOutcome candidate) {
    if (outcome != null) {
      return false;
    }
    outcome = candidate;
    return true;
  }

  boolean completeIfFinished() {
    CallOutcome finalOutcome;
    synchronized (this) {
      boolean finished =
          handlerState == HandlerState.FINISHED || (handlerState == HandlerState.DETACHED && ended);
      finalOutcome = finished && innerHandlerCount == 0 ? outcome : null;
    }
    if (finalOutcome != null) {
      admissions.complete(finalOutcome);
    }
    return finalOutcome != null;
  }

  private void markIfStream(int status, Function<String, ? extends @Nullable Object> headerReader) {
    if (status == SWITCHING_PROTOCOLS
        || Objects.toString(headerReader.apply("Content-Type"), "")
            .regionMatches(true, 0, EVENT_STREAM_TYPE, 0, EVENT_STREAM_TYPE.length())) {
      admissions.markStream();
    }
  }

  /** {@code Retry-After} has no effect on a status below 400, so it is not read for one. */
  private static CallOutcome createOutcome(
      int status, Function<String, ? extends @Nullable Object> headerReader) {
    Object retryAfter = status < 400 ? null : headerReader.apply("Retry-After");
    return CallOutcome.responded(status, Objects.toString(retryAfter, null));
  }
}
