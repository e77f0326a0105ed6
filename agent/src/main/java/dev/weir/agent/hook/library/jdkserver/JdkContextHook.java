package dev.weir.agent.hook.library.jdkserver;

import com.sun.net.httpserver.HttpContext;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.model.DecisionStage;
import org.jspecify.annotations.Nullable;

/**
 * Lists the server as hooked before its first connection, which would otherwise be a coverage gap.
 */
public record JdkContextHook(HookContext context) implements Hook<Boolean> {
  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    return context.getEngine().isStageActive(DecisionStage.REQUEST) ? Boolean.TRUE : null;
  }

  @Override
  public void onExit(Invocation invocation, Boolean unused) {
    if (invocation.getResult() instanceof HttpContext created) {
      JdkContexts.tryGuardContext(created, context);
    }
  }
}
