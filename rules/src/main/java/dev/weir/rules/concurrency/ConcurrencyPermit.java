package dev.weir.rules.concurrency;

/**
 * A permit that one call holds. It must be released exactly once, by {@link #release} or {@link
 * #complete}, and must not be used afterwards.
 */
public interface ConcurrencyPermit {
  /** Releases the permit without a latency sample. */
  void release();

  /** Releases the permit, and samples the call's latency unless it has ended earlier. */
  default void complete(long startMicros, boolean failed) {
    release();
  }

  /** Samples the latency of a call that keeps its permit while its response body is transferred. */
  default void endLatency(long startMicros, boolean failed) {}

  /** Tells an adaptive limit the call's route: a hash that is equal for calls to one endpoint. */
  default void setRoute(int route) {}

  /** Excludes the call from an adaptive limit. It still counts against a fixed one. */
  default void markStream() {}
}
