package dev.weir.agent.hook.library.webflux;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.library.reactor.TerminationSubscriber;
import dev.weir.rules.model.DecisionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/**
 * Wraps a request's pipeline. Decides the request when the server subscribes, and reports the
 * outcome when the subscription terminates.
 */
final class GuardedRequestMono extends Mono<Void> {
  private final HookContext hookContext;
  private final InboundLayer layer;
  private final @Nullable Object nativeRequest;
  private final ServerHttpResponse response;
  private final Mono<Void> applicationPipeline;

  /** Null unless a rule needs the request's body. */
  private final @Nullable BufferedBodyRequest bufferedRequest;

  GuardedRequestMono(
      HookContext hookContext,
      InboundLayer layer,
      @Nullable Object nativeRequest,
      ServerHttpResponse response,
      Mono<Void> applicationPipeline,
      @Nullable BufferedBodyRequest bufferedRequest) {
    this.bufferedRequest = bufferedRequest;
    this.hookContext = hookContext;
    this.layer = layer;
    this.nativeRequest = nativeRequest;
    this.response = response;
    this.applicationPipeline = applicationPipeline;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Void> subscriber) {
    InboundRequest inbound = layer.getRequest();
    WebFluxResponseObserver observer =
        new WebFluxResponseObserver(hookContext, layer, nativeRequest, response);
    observer.install();
    WebFluxAdmissionStep step =
        new WebFluxAdmissionStep(
            hookContext, inbound, DecisionStage.REQUEST, inbound.getCall(), response);
    new TerminationSubscriber<Void>(hookContext, subscriber, subscriber.currentContext()) {
      @Override
      protected void onTermination(TerminalSignal signal, @Nullable Throwable cause) {
        observer.onPipelineEnd(signal);
      }
    }.subscribeTo(
        bufferedRequest == null
            ? step.guardPipeline(applicationPipeline)
            : bufferedRequest.readBodyBefore(
                Mono.defer(() -> step.guardPipeline(applicationPipeline))));
  }
}
