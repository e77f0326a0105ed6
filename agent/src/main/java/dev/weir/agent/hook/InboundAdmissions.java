package dev.weir.agent.hook;

import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Admission;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The admissions of one inbound request, one for each stage. Reports each event to all of them. */
final class InboundAdmissions {
  /** Volatile because stages are decided in sequence, but any thread may report an event. */
  private volatile @Nullable AdmissionNode lastNode;

  /** An immutable list of admissions, linked from the latest stage to the earliest. */
  private record AdmissionNode(Admission admission, @Nullable AdmissionNode previous) {
    void forEachInStageOrder(Consumer<Admission> action) {
      if (previous != null) {
        previous.forEachInStageOrder(action);
      }
      action.accept(admission);
    }
  }

  void add(Admission admission) {
    AdmissionNode previous = lastNode;
    lastNode = new AdmissionNode(admission, previous);
  }

  /** Passes each quota header to {@code setHeader} once, with the items of all stages. */
  void writeQuotaHeaders(BiConsumer<String, String> setHeader) {
    AdmissionNode last = lastNode;
    if (last == null) {
      return;
    }
    if (last.previous == null) {
      last.admission.writeQuotaHeaders(setHeader);
      return;
    }
    Map<String, String> headers = new LinkedHashMap<>();
    BiConsumer<String, String> mergeHeader =
        (name, value) ->
            headers.merge(
                name, value, (earlier, later) -> QuotaHeaderMerger.combine(name, earlier, later));
    last.forEachInStageOrder(admission -> admission.writeQuotaHeaders(mergeHeader));
    headers.forEach(setHeader);
  }

  boolean isOutcomeRequired() {
    for (AdmissionNode node = lastNode; node != null; node = node.previous) {
      if (node.admission.isOutcomeRequired()) {
        return true;
      }
    }
    return false;
  }

  void recordResponseHeaders(Function<String, ? extends @Nullable Object> headerReader) {
    for (AdmissionNode node = lastNode; node != null; node = node.previous) {
      node.admission.recordResponseHeaders(headerReader);
    }
  }

  void markStream() {
    forEachAdmission(Admission::markStream);
  }

  void startResponse(CallOutcome response) {
    forEachAdmission(admission -> admission.startResponse(response));
  }

  void complete(CallOutcome outcome) {
    forEachAdmission(admission -> admission.complete(outcome));
  }

  private void forEachAdmission(Consumer<Admission> action) {
    AdmissionNode last = lastNode;
    if (last != null) {
      last.forEachInStageOrder(action);
    }
  }
}
