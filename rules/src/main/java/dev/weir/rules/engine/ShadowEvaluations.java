package dev.weir.rules.engine;

import dev.weir.rules.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The evaluations of the shadow rules that one call matches. Each is decided independently and
 * asynchronously, so a shadow rule never delays the call or affects another rule.
 */
final class ShadowEvaluations {
  private final List<Evaluation> evaluations = new ArrayList<>();

  /** Empty until {@link #startAll}. Each future completes when its evaluation is decided. */
  private final List<CompletableFuture<Evaluation>> decisions = new ArrayList<>();

  private final Clock clock;
  private boolean outcomeRequired;
  private boolean canDelayCall;

  ShadowEvaluations(Clock clock) {
    this.clock = clock;
  }

  void add(Evaluation evaluation) {
    evaluations.add(evaluation);
    outcomeRequired |= evaluation.isOutcomeRequired();
    canDelayCall |= evaluation.canDelayCall();
  }

  void setRefusalObserver(RefusalObserver observer) {
    for (Evaluation evaluation : evaluations) {
      evaluation.setRefusalObserver(observer);
    }
  }

  void startAll(EvaluationExecutor executor) {
    for (Evaluation evaluation : evaluations) {
      CompletableFuture<Evaluation> decision = new CompletableFuture<>();
      decisions.add(decision);
      executor.executeAsync(evaluation, decision, () -> decision.complete(evaluation));
    }
  }

  boolean isOutcomeRequired() {
    return outcomeRequired;
  }

  boolean needsResponseHeaders() {
    for (int i = 0; i < evaluations.size(); i++) {
      if (evaluations.get(i).needsResponseHeaders()) {
        return true;
      }
    }
    return false;
  }

  /** Does not wait for the decisions, since {@code headerReader} is valid only during this call. */
  void recordResponseHeaders(Function<String, ? extends @Nullable Object> headerReader) {
    for (int i = 0; i < evaluations.size(); i++) {
      evaluations.get(i).recordResponseHeaders(headerReader);
    }
  }

  /** Applies {@code report} to each evaluation once it is decided, after all earlier reports. */
  synchronized void reportToAll(Consumer<Evaluation> report) {
    long reportMicros = canDelayCall ? clock.nowMicros() : 0;
    // A future runs its dependents in no defined order, so each report depends on the previous one.
    decisions.replaceAll(decision ->
        decision.thenCompose(evaluation -> applyReport(evaluation, report, reportMicros)));
  }

  /**
   * A call that queued under a shadow rule really started at once. Its reports are postponed by the
   * time that it queued, so that it holds its permit for as long as it would have if enforced.
   */
  private CompletableFuture<Evaluation> applyReport(
      Evaluation evaluation, Consumer<Evaluation> report, long reportMicros) {
    Supplier<Evaluation> action =
        () -> {
          report.accept(evaluation);
          return evaluation;
        };
    QueueWait queueWait = evaluation.getQueueWait();
    if (queueWait == null || evaluation.getRefusal() != null) {
      return CompletableFuture.completedFuture(action.get());
    }
    long delayMicros = reportMicros + queueWait.getDurationMicros() - clock.nowMicros();
    return CompletableFuture.supplyAsync(action, task -> clock.schedule(delayMicros, task));
  }
}
