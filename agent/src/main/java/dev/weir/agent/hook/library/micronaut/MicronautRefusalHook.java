package dev.weir.agent.hook.library.micronaut;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.http.SyntheticResponse;
import io.micronaut.http.HttpRequest;
import org.jspecify.annotations.Nullable;

/** Replaces Micronaut's 500 for a refusal that no error route or exception handler has handled. */
public record MicronautRefusalHook(HookContext context) implements Hook<Boolean> {

  @Override
  public @Nullable Boolean onEnter(Invocation invocation) {
    if (InboundLayer.canRefuseInnerCalls(context.getEngine())
        && invocation.getArguments()[0] instanceof HttpRequest<?> request
        && invocation.getArguments()[1] instanceof Throwable thrown) {
      SyntheticResponse refusal =
          InboundLayer.findRefusalResponse(context.getEngine(), thrown, request.getHeaders()::get);
      if (refusal != null) {
        invocation.setResult(MicronautResponses.toResponse(refusal));
      }
    }
    return null;
  }
}
