package dev.weir.rules.engine;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * Receives the refusals of one call: that of the enforced rules, or those of its shadow rules. They
 * may arrive on any thread, and after the call has ended.
 */
public interface RefusalObserver {
  /** Creates the observer of each call that matches a rule. */
  interface Factory {
    /**
     * Runs on the call's thread, before the decision. The result must not retain {@code call}.
     *
     * @return null if the call's refusals need no observer
     */
    @Nullable RefusalObserver createObserver(Call call);
  }

  /**
   * Called after {@link EngineListener#onRefusal}, with the same arguments.
   *
   * @param shadow true if the call proceeds, because the rule is not enforced for it
   */
  void onRefusal(ActiveRule rule, Refusal refusal, String key, boolean shadow);
}
