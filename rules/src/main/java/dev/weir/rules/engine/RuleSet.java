package dev.weir.rules.engine;

import dev.weir.rules.call.Call;
import dev.weir.rules.http.QuotaHeaderWriter;
import dev.weir.rules.http.RefusalResponseFactory;
import dev.weir.rules.limit.Limiter;
import dev.weir.rules.match.RuleIndex;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One immutable version of the loaded rules, indexed by stage. A call uses one version from its
 * decision to its outcome.
 */
@SuppressWarnings("EnumOrdinal") // indexing by ordinal keeps the hot path short
final class RuleSet {
  static final RuleSet EMPTY = new RuleSet(RuleFile.of(List.of()), List.of());

  /** The rules that are decided at one stage, without those with {@code mode: off}. */
  static final class StageRules {
    private final ActiveRule[] rules;
    private final RuleIndex index;

    private StageRules(List<ActiveRule> allRules, Predicate<ActiveRule> filter) {
      rules =
          allRules.stream()
              .filter(active -> active.getRule().mode() != Rule.Mode.OFF && filter.test(active))
              .toArray(ActiveRule[]::new);
      index = new RuleIndex(Stream.of(rules).map(ActiveRule::getRule).toList());
    }

    /** Returns the indexes, for {@link #getRule}, of the rules that {@code call} may match. */
    int[] findCandidates(Call call) {
      return index.findCandidates(call);
    }

    private boolean canAnyMatchLater(Call request) {
      for (int ruleIndex : findCandidates(request)) {
        if (rules[ruleIndex].canMatchLater(request)) {
          return true;
        }
      }
      return false;
    }

    private void collectMatchingRules(Call request, List<ActiveRule> matchingRules) {
      for (int ruleIndex : findCandidates(request)) {
        ActiveRule rule = rules[ruleIndex];
        if (!request.isExemptFrom(rule.getRule()) && rule.canMatchWithUser(request)) {
          matchingRules.add(rule);
        }
      }
    }

    ActiveRule getRule(int ruleIndex) {
      return rules[ruleIndex];
    }
  }

  private final RuleFile file;
  private final List<ActiveRule> rules;
  private final Map<String, ActiveRule> rulesByName = new HashMap<>();
  private final StageRules[] rulesByStage;

  /** The inbound rules, of either stage, that read the request's body; null if there are none. */
  private final @Nullable StageRules bodyRules;

  /** Those of {@link #bodyRules} that are not in shadow mode; null if that is. */
  private final @Nullable StageRules enforcedBodyRules;

  private final QuotaHeaderWriter quotaHeaderWriter;
  private final RefusalResponseFactory responseFactory;

  /** One bit for each active stage. Precomputed, because hooks test it several times per call. */
  private final int activeStageMask;

  RuleSet(RuleFile file, List<ActiveRule> rules) {
    this.file = file;
    this.rules = rules;
    List<Limiter> limiters = new ArrayList<>();
    for (ActiveRule rule : rules) {
      rulesByName.put(rule.getRule().name(), rule);
      limiters.addAll(rule.getLimiters());
    }
    rulesByStage =
        Stream.of(DecisionStage.values())
            .map(stage -> new StageRules(rules, active -> active.getRule().getStage() == stage))
            .toArray(StageRules[]::new);
    bodyRules =
        rules.stream().anyMatch(ActiveRule::readsBody)
            ? new StageRules(rules, ActiveRule::readsBody)
            : null;
    enforcedBodyRules =
        bodyRules == null
            ? null
            : new StageRules(
                rules, active -> active.readsBody() && active.getRule().mode() != Rule.Mode.SHADOW);
    quotaHeaderWriter = new QuotaHeaderWriter(file.headerStyles(), limiters);
    responseFactory = new RefusalResponseFactory(file.corsOrigins(), quotaHeaderWriter);
    activeStageMask =
        Stream.of(DecisionStage.values()).filter(this::needsCalls).mapToInt(RuleSet::toBit).sum();
  }

  RuleFile getFile() {
    return file;
  }

  List<ActiveRule> getRules() {
    return rules;
  }

  @Nullable ActiveRule findRule(String name) {
    return rulesByName.get(name);
  }

  StageRules getStageRules(DecisionStage stage) {
    return rulesByStage[stage.ordinal()];
  }

  boolean isBodyRequired(Call request) {
    return canAnyMatchLater(bodyRules, request);
  }

  boolean isBodyRequiredForEnforcement(Call request) {
    return canAnyMatchLater(enforcedBodyRules, request);
  }

  private boolean canAnyMatchLater(@Nullable StageRules candidates, Call request) {
    return candidates != null
        && (candidates.canAnyMatchLater(request)
            || (request.getUnresolvedPath() != null
                && candidates.canAnyMatchLater(new UnresolvedPathCall(request, this))));
  }

  /**
   * Returns the rules of {@code stage} that can match either form of the path of {@code request}.
   */
  List<ActiveRule> listMatchingRules(DecisionStage stage, Call request) {
    List<ActiveRule> matchingRules = new ArrayList<>();
    getStageRules(stage).collectMatchingRules(request, matchingRules);
    if (request.getUnresolvedPath() != null) {
      getStageRules(stage)
          .collectMatchingRules(new UnresolvedPathCall(request, this), matchingRules);
    }
    return matchingRules;
  }

  QuotaHeaderWriter getQuotaHeaderWriter() {
    return quotaHeaderWriter;
  }

  RefusalResponseFactory getResponseFactory() {
    return responseFactory;
  }

  boolean isStageActive(DecisionStage stage) {
    return (activeStageMask & toBit(stage)) != 0;
  }

  private boolean needsCalls(DecisionStage stage) {
    // The dashboard lists routes and destinations, so it needs the calls that match no rule too.
    return getStageRules(stage).rules.length > 0
        || ((stage == DecisionStage.REQUEST || stage.reportsUnguardedCalls())
            && file.admin() != null);
  }

  private static int toBit(DecisionStage stage) {
    return 1 << stage.ordinal();
  }
}
