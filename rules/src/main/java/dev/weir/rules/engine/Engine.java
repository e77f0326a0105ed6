package dev.weir.rules.engine;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import dev.weir.rules.limit.KeyStateCache;
import dev.weir.rules.limit.Limiter.LimiterContext;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Admits or refuses calls according to the loaded rules. Thread-safe. */
public final class Engine {
  private final Clock clock;
  private final KeyStateCache keyStateCache;
  private final CompositeEngineListener listeners = new CompositeEngineListener();
  private final EvaluationExecutor executor;
  private final RetryPlan.Context retryContext;
  private volatile RuleSet currentRules = RuleSet.EMPTY;
  private volatile @Nullable Consumer<Call> requestSampler;
  private volatile RefusalObserver.@Nullable Factory refusalObserverFactory;
  private volatile @Nullable TrafficObserver trafficObserver;

  /** Creates an engine whose key state defaults to at most a tenth of the maximum heap. */
  public Engine(Clock clock) {
    this(clock, KeyStateCache.computeDefaultMaxBytes(Runtime.getRuntime().maxMemory()));
  }

  /**
   * Creates an engine whose key state takes at most {@code maxKeyStateBytes}, unless {@code
   * max-keys} is set.
   */
  public Engine(Clock clock, long maxKeyStateBytes) {
    this.clock = clock;
    retryContext = new RetryPlan.Context(this, clock, new RetryBudget(), new RetryBudget());
    keyStateCache = new KeyStateCache(clock, maxKeyStateBytes);
    executor = new EvaluationExecutor(clock, new DecisionRecorder(listeners));
  }

  /** Loads {@code file} with all state local to this process, ignoring its {@code redis}. */
  public List<String> loadRules(RuleFile file) {
    return loadRules(file, SharedStores.NONE);
  }

  /**
   * Atomically replaces the loaded rules with those of {@code file}.
   *
   * @return a description of each change, for the log; empty for the first file
   */
  public synchronized List<String> loadRules(RuleFile file, SharedStores stores) {
    RuleSet previous = currentRules;
    LimiterContext limiterContext =
        new LimiterContext(
            keyStateCache,
            clock,
            file.trustedProxies(),
            stores.leaseManager(),
            !file.headerStyles().isEmpty());
    ActivationContext context =
        new ActivationContext(
            clock, file.trustedProxies(), limiterContext, stores.breakerStore(), listeners);
    List<ActiveRule> activeRules =
        file.rules().stream()
            .map(rule -> new ActiveRule(rule, previous.findRule(rule.name()), context))
            .toList();
    keyStateCache.setLoadedLimiters(
        activeRules.stream().flatMap(rule -> rule.getLimiters().stream()).toList());
    keyStateCache.setMaxKeys(file.maxKeys());
    RuleSet next = new RuleSet(file, activeRules);
    currentRules = next;
    for (ActiveRule previousRule : previous.getRules()) {
      previousRule.closeRemovedGuards(next.findRule(previousRule.getRule().name()));
    }
    return previous == RuleSet.EMPTY ? List.of() : RuleSetDiff.describeChanges(previous, next);
  }

  public RuleFile getRuleFile() {
    return currentRules.getFile();
  }

  /** Returns the rules in file order, including those with {@code mode: off}. */
  public List<ActiveRule> getRules() {
    return currentRules.getRules();
  }

  public @Nullable ActiveRule findRule(String name) {
    return currentRules.findRule(name);
  }

  public KeyStateCache.CacheStats getKeyCacheStats() {
    return keyStateCache.getStats();
  }

  public void addListener(EngineListener listener) {
    listeners.add(listener);
  }

  public void removeListener(EngineListener listener) {
    listeners.remove(listener);
  }

  /** Replaces the factory of refusal observers. Null removes it. */
  public void setRefusalObserverFactory(RefusalObserver.@Nullable Factory factory) {
    refusalObserverFactory = factory;
  }

  /** Replaces the observer of traffic. Null removes it. */
  public void setTrafficObserver(@Nullable TrafficObserver observer) {
    trafficObserver = observer;
  }

  /** Reports an inbound request. See {@link TrafficObserver#onRequest}. */
  public @Nullable IntConsumer reportRequest(Call request) {
    TrafficObserver observer = trafficObserver;
    return observer == null ? null : observer.onRequest(request);
  }

  /**
   * Records a coverage gap on each rule of {@link DecisionStage#USER} that matches {@code request},
   * which got the response {@code status} before that stage was decided. A client error is no gap
   * if a rule of the earlier stage has guarded the request: authentication rejects many that way.
   */
  public void reportUndecidedUser(Call request, int status) {
    RuleSet ruleSet = currentRules;
    if (status / 100 != 4 || ruleSet.listMatchingRules(DecisionStage.REQUEST, request).isEmpty()) {
      for (ActiveRule rule : ruleSet.listMatchingRules(DecisionStage.USER, request)) {
        rule.recordUndecidedRequest();
      }
    }
  }

  /** Passes the next inbound request that matches a rule to {@code sampler}, on its thread. */
  public void sampleNextRequest(Consumer<Call> sampler) {
    requestSampler = sampler;
  }

  /** Returns false if hooks need not pass the calls at {@code stage} to the engine. */
  public boolean isStageActive(DecisionStage stage) {
    return currentRules.isStageActive(stage);
  }

  /**
   * Returns true if the hook must read the body of {@code request} before it is decided, because a
   * rule that reads the body may apply.
   *
   * @param request a request whose body is {@link RequestBody.Unknown#UNREAD}
   */
  public boolean isBodyRequired(Call request) {
    return currentRules.isBodyRequired(request);
  }

  /** Like {@link #isBodyRequired}, but ignores shadow rules, which must not affect the client. */
  public boolean isBodyRequiredForEnforcement(Call request) {
    return currentRules.isBodyRequiredForEnforcement(request);
  }

  /** Returns true if an {@code inbound} rule matches {@code request}, or may once it has a user. */
  public boolean canMatchInboundRule(Call request) {
    RuleSet ruleSet = currentRules;
    return !ruleSet.listMatchingRules(DecisionStage.REQUEST, request).isEmpty()
        || !ruleSet.listMatchingRules(DecisionStage.USER, request).isEmpty();
  }

  /**
   * Decides {@code call}, blocking while it waits for the limit store, queues for a concurrency
   * permit or is delayed by a limit. An interrupt in the queue or the delay refuses the call, and
   * the thread's interrupt status stays set.
   */
  public Admission admit(DecisionStage stage, Call call) {
    Admission admission = matchRules(stage, call);
    admission.decide(executor, call);
    return admission;
  }

  /**
   * Decides {@code call} without blocking. The future is usually complete on return. Otherwise it
   * completes on one of Weir's threads, which dependent stages must not block. Cancelling it
   * releases the call's permits.
   */
  public CompletableFuture<Admission> admitAsync(DecisionStage stage, Call call) {
    return matchRules(stage, call).decideAsync(executor);
  }

  /**
   * Like {@link #admitAsync}, but refuses a call that a limit would delay or that would queue for a
   * concurrency permit. It may still wait for the limit store.
   */
  public CompletableFuture<Admission> admitWithoutQueueing(DecisionStage stage, Call call) {
    Admission admission = matchRules(stage, call);
    admission.disableWaiting();
    return admission.decideAsync(executor);
  }

  /** Returns an undecided admission with every rule that applies to {@code call}. */
  private Admission matchRules(DecisionStage stage, Call call) {
    RuleSet ruleSet = currentRules;
    Admission admission = addMatchingRules(null, ruleSet, stage, call, call);
    if (call.getUnresolvedPath() != null) {
      admission =
          addMatchingRules(admission, ruleSet, stage, call, new UnresolvedPathCall(call, ruleSet));
    }
    TrafficObserver observer = stage.reportsUnguardedCalls() ? trafficObserver : null;
    if (observer != null) {
      observer.onDependencyCall(call);
    }
    if (admission != null) {
      attachRefusalObserver(admission, call);
      Consumer<Call> sampler = requestSampler;
      if (sampler != null && call.getPeerAddress() != null) {
        requestSampler = null;
        sampler.accept(call);
      }
      return admission;
    }
    if (stage.reportsUnguardedCalls()) {
      listeners.onUnguardedCall(call);
    }
    return Admission.unguarded();
  }

  private void attachRefusalObserver(Admission admission, Call call) {
    RefusalObserver.Factory factory = refusalObserverFactory;
    RefusalObserver observer = factory == null ? null : factory.createObserver(call);
    if (observer != null) {
      admission.setRefusalObserver(observer);
    }
  }

  /**
   * Creates the admission at the first match, so that an unmatched call allocates nothing.
   *
   * @param pathForm {@code call}, or its view with the unresolved path
   */
  private @Nullable Admission addMatchingRules(
      @Nullable Admission existing,
      RuleSet ruleSet,
      DecisionStage stage,
      Call call,
      Call pathForm) {
    Admission admission = existing;
    RuleSet.StageRules stageRules = ruleSet.getStageRules(stage);
    for (int ruleIndex : stageRules.findCandidates(pathForm)) {
      ActiveRule rule = stageRules.getRule(ruleIndex);
      if (pathForm.isExemptFrom(rule.getRule()) || !rule.matches(pathForm)) {
        continue;
      }
      Call view =
          call instanceof SubstitutedMethodCall substituted
              ? substituted.findUndecidedView(rule, pathForm, ruleSet)
              : pathForm;
      if (view != null) {
        if (admission == null) {
          admission = new Admission(ruleSet);
        }
        admission.addRule(rule, view, retryContext);
      }
    }
    return admission;
  }
}
