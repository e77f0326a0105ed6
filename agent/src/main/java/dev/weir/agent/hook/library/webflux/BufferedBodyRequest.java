package dev.weir.agent.hook.library.webflux;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.agent.body.BodyBuffer;
import dev.weir.agent.body.ParsedBody;
import dev.weir.rules.call.RequestBody;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A request whose body is read without blocking before the decision, and replayed to the
 * application. Reading pauses at the size limit, and resumes on the application's demand.
 */
final class BufferedBodyRequest extends ServerHttpRequestDecorator {
  private final WebFluxCall call;
  private final DataBufferFactory bufferFactory;
  private final boolean shadowOnly;
  private final BodyBuffer buffer = new BodyBuffer();
  private final BodySubscriber subscriber = new BodySubscriber();

  /** Emits whether the buffer holds the whole body, once reading has stopped. */
  private final Sinks.One<Boolean> readResult = Sinks.one();

  /** The chunks after the buffer, one at a time, and the body's terminal signal. */
  private final Sinks.Many<DataBuffer> remainder = Sinks.many().unicast().onBackpressureBuffer();

  private final AtomicBoolean remainderSubscribed = new AtomicBoolean();

  private BufferedBodyRequest(
      ServerHttpRequest request,
      WebFluxCall call,
      DataBufferFactory bufferFactory,
      boolean shadowOnly) {
    super(request);
    this.shadowOnly = shadowOnly;
    this.call = call;
    this.bufferFactory = bufferFactory;
  }

  /** Returns null if the headers rule out reading the body, which {@code call} then reflects. */
  static @Nullable BufferedBodyRequest wrapIfReadable(
      ServerHttpRequest request,
      WebFluxCall call,
      DataBufferFactory bufferFactory,
      boolean shadowOnly) {
    if (request.getHeaders().getContentLength() > RequestBody.MAX_BYTES) {
      call.setBody(RequestBody.Unknown.TOO_LARGE);
      return null;
    }
    return BodyBuffer.isDuplex(call) || (shadowOnly && BodyBuffer.expectsContinue(call))
        ? null
        : new BufferedBodyRequest(request, call, bufferFactory, shadowOnly);
  }

  /** Returns a Mono that gives the call its body, and then subscribes to {@code pipeline}. */
  Mono<Void> readBodyBefore(Mono<Void> pipeline) {
    return Mono.defer(
            () -> {
              getDelegate().getBody().subscribe(subscriber);
              return shadowOnly ? awaitReadResultWithTimeout() : readResult.asMono();
            })
        .flatMap(complete -> {
          call.setBody(
              ParsedBody.of(
                  call, buffer.toByteArray(), call.getHeaders("Content-Encoding"), complete));
          return pipeline;
        })
        .doFinally(signal -> {
          if (!remainderSubscribed.get()) {
            subscriber.cancel();
          }
        });
  }

  private Mono<Boolean> awaitReadResultWithTimeout() {
    return readResult
        .asMono()
        .timeout(
            Duration.ofMillis(BodyBuffer.SHADOW_TIMEOUT_MILLIS),
            Mono.defer(() -> {
              subscriber.stopBuffering(/* complete= */ false);
              return readResult.asMono();
            }));
  }

  /** WebFlux calls this while it assembles the pipeline, before the body has been read. */
  @Override
  public Flux<DataBuffer> getBody() {
    return readResult
        .asMono()
        .flatMapMany(complete -> complete ? replayBuffer() : replayBufferAndRemainder());
  }

  private Flux<DataBuffer> replayBuffer() {
    return buffer.isEmpty() ? Flux.empty() : Flux.just(bufferFactory.wrap(buffer.toByteArray()));
  }

  private Flux<DataBuffer> replayBufferAndRemainder() {
    return replayBuffer()
        .concatWith(
            remainder
                .asFlux()
                .doOnSubscribe(subscription -> remainderSubscribed.set(true))
                .doOnRequest(subscriber::request)
                .doOnCancel(subscriber::cancel))
        .doOnDiscard(DataBuffer.class, DataBufferUtils::release);
  }

  /** The server's signals are serial, so emitting fails only after a cancellation. */
  private final class BodySubscriber extends BaseSubscriber<DataBuffer> {
    /** Once true, {@link #buffer} is constant. A timeout sets it from another thread. */
    @GuardedBy("this")
    private boolean stopped;

    /** Emits {@link #readResult}, unless an earlier call has. */
    void stopBuffering(boolean complete) {
      synchronized (this) {
        if (stopped) {
          return;
        }
        stopped = true;
      }
      readResult.tryEmitValue(complete);
    }

    /** Returns false, and leaves {@code chunk} unread, if buffering has stopped. */
    private synchronized boolean tryAppend(DataBuffer chunk) {
      if (!stopped) {
        byte[] bytes = new byte[chunk.readableByteCount()];
        DataBufferUtils.release(chunk.read(bytes));
        buffer.append(ByteBuffer.wrap(bytes));
      }
      return !stopped;
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      request(1);
    }

    @Override
    protected void hookOnNext(DataBuffer chunk) {
      if (!tryAppend(chunk)) {
        if (remainder.tryEmitNext(chunk).isFailure()) {
          DataBufferUtils.release(chunk);
        }
        return;
      }
      if (buffer.isOverLimit()) {
        stopBuffering(/* complete= */ false);
      } else {
        request(1);
      }
    }

    @Override
    protected void hookOnComplete() {
      remainder.tryEmitComplete();
      stopBuffering(/* complete= */ true);
    }

    @Override
    protected void hookOnError(Throwable error) {
      remainder.tryEmitError(error);
      stopBuffering(/* complete= */ false);
    }
  }
}
