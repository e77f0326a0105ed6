package dev.weir.agent.hook;

import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.Source;
import org.jspecify.annotations.Nullable;

/**
 * What the rules for calls inside a request need from the servers' hooks.
 *
 * @param ruleFile the version of the rules from which this was computed
 * @param canRefuse whether a rule can make such a call throw a refusal
 * @param needsScope whether a {@code method} rule reads a source of the request, a {@code jdbc}
 *     rule needs it for {@link HeldConnections}, or the refusal log needs its trace id
 * @param readsUser whether one of those sources is {@code user} or a claim
 */
record InnerRuleSummary(
    RuleFile ruleFile, boolean canRefuse, boolean needsScope, boolean readsUser) {
  /** A data race is harmless, as the value is immutable. */
  private static @Nullable InnerRuleSummary cached;

  @SuppressWarnings("ReferenceEquality")
  static InnerRuleSummary of(Engine engine) {
    RuleFile ruleFile = engine.getRuleFile();
    InnerRuleSummary summary = cached;
    if (summary == null || summary.ruleFile != ruleFile) {
      summary = summarizeRules(ruleFile);
      cached = summary;
    }
    return summary;
  }

  private static InnerRuleSummary summarizeRules(RuleFile ruleFile) {
    boolean canRefuse = false;
    boolean needsScope = false;
    boolean readsUser = false;
    for (Rule rule : ruleFile.rules()) {
      if (rule.kind() != RuleKind.INBOUND && rule.mode() != Rule.Mode.OFF) {
        canRefuse = true;
        needsScope |= rule.kind() == RuleKind.JDBC || ruleFile.log().refusalRate() != null;
        for (Source source : rule.listRequestSourcesOfMethod()) {
          needsScope = true;
          readsUser |= source.requiresAuthentication();
        }
      }
    }
    return new InnerRuleSummary(ruleFile, canRefuse, needsScope, readsUser);
  }
}
