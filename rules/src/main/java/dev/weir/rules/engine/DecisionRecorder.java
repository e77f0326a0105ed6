package dev.weir.rules.engine;

import static java.util.Objects.requireNonNull;

import dev.weir.rules.call.DecisionPass;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.limit.LimitCheck;
import dev.weir.rules.limit.LimitTransaction;
import dev.weir.rules.limit.state.LimitDecision;
import java.util.HashSet;
import java.util.Set;

/** Updates the {@link RuleCounters} and notifies the {@link EngineListener} for each decision. */
final class DecisionRecorder {
  private final EngineListener listener;

  DecisionRecorder(EngineListener listener) {
    this.listener = listener;
  }

  /** Records {@code evaluation}, which was decided at {@code nowMicros}. */
  void recordDecision(Evaluation evaluation, long nowMicros) {
    LimitTransaction limits = evaluation.getLimits();
    if (limits != null && limits.isDecidedOnFailure()) {
      recordOnFailure(evaluation, limits);
    }
    Refusal refusal = evaluation.getRefusal();
    if (refusal == null) {
      recordAdmission(evaluation, evaluation.getStartMicros() - nowMicros);
    } else {
      notifyNewBans(evaluation);
      recordRefusal(evaluation, refusal);
    }
  }

  /** Counts the call once for each rule, however many of its limits {@code on-failure} decided. */
  private static void recordOnFailure(Evaluation evaluation, LimitTransaction limits) {
    Set<ActiveRule> rules = new HashSet<>();
    for (LimitCheck check = limits.getFirstCheck(); check != null; check = check.getNext()) {
      if (check.isDecidedOnFailure()) {
        rules.add(findActiveRule(evaluation, check));
      }
    }
    rules.forEach(rule -> rule.getCounters().recordOnFailure());
  }

  private static void recordAdmission(Evaluation evaluation, long delayMicros) {
    if (evaluation.getPass() != DecisionPass.ALREADY_CHARGED) {
      evaluation.recordAllowed();
    }
    QueueWait queueWait = evaluation.getQueueWait();
    if (queueWait != null && !evaluation.isShadow()) {
      ActiveRule queueingRule =
          evaluation.getMatches().findByRule(queueWait.getPermit().getRule()).activeRule();
      queueingRule.getCounters().recordDelay(queueWait.getDurationMicros());
    }
    if (delayMicros > 0) {
      LimitCheck delayingCheck = requireNonNull(evaluation.getLimits()).getStrictestCheck();
      findActiveRule(evaluation, delayingCheck).getCounters().recordDelay(delayMicros);
    }
  }

  private void notifyNewBans(Evaluation evaluation) {
    LimitTransaction limits = evaluation.getLimits();
    if (limits == null) {
      return;
    }
    for (LimitCheck check = limits.getFirstCheck(); check != null; check = check.getNext()) {
      if (check.getDecision() == LimitDecision.NEWLY_BANNED) {
        ActiveRule rule = findActiveRule(evaluation, check);
        rule.labelBan(check.getLimiter(), check.getKey());
        listener.onBan(rule, check.getKey(), check.getParameters().banMicros());
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // compares nodes of one list
  private void recordRefusal(Evaluation evaluation, Refusal refusal) {
    RuleMatch refusing = evaluation.getMatches().findByRule(refusal.rule());
    boolean shadow = evaluation.isShadow();
    // A call that is decided twice is counted once. After a tentative refusal the second pass
    // counts it, unless the rule is a shadow rule: that stops no call, so its first pass counts.
    if (evaluation.getPass() == (shadow ? DecisionPass.ALREADY_CHARGED : DecisionPass.TENTATIVE)) {
      return;
    }
    for (RuleMatch match = evaluation.getMatches(); match != null; match = match.next()) {
      RuleCounters counters = match.activeRule().getCounters();
      if (match != refusing) {
        counters.recordRefusedByOtherRule();
      } else {
        counters.recordRefusal(refusal, shadow);
      }
    }
    String key = findRefusedKey(evaluation, refusal, refusing);
    listener.onRefusal(refusing.activeRule(), refusal, key);
    RefusalObserver observer = evaluation.getRefusalObserver();
    if (observer != null) {
      observer.onRefusal(refusing.activeRule(), refusal, key, shadow);
    }
  }

  /**
   * A call can have several keys under one rule. Returns one that the refusing limit refused, or
   * the first.
   */
  @SuppressWarnings("ReferenceEquality") // limiters keep the instance that was loaded
  private static String findRefusedKey(Evaluation evaluation, Refusal refusal, RuleMatch refusing) {
    LimitTransaction limits = evaluation.getLimits();
    for (LimitCheck check = limits == null ? null : limits.getFirstCheck();
        check != null;
        check = check.getNext()) {
      if (check.getDecision().isRefusal()
          && check.getLimiter().getRule() == refusing.activeRule().getRule()
          && check.getLimiter().getLimit().name().equals(refusal.limitName())) {
        return check.getKey();
      }
    }
    return refusing.key();
  }

  private static ActiveRule findActiveRule(Evaluation evaluation, LimitCheck check) {
    return evaluation.getMatches().findByRule(check.getLimiter().getRule()).activeRule();
  }
}
