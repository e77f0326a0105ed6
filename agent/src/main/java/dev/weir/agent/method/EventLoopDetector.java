package dev.weir.agent.method;

import java.util.Set;

/** Recognises, by their class, the event loop threads that must never block. */
public final class EventLoopDetector {
  /** These are suffixes, because libraries relocate Netty into packages of their own. */
  private static final Set<String> THREAD_TYPE_SUFFIXES =
      Set.of(
          "netty.util.concurrent.FastThreadLocalThread",
          "reactor.core.scheduler.NonBlocking",
          "org.xnio.XnioIoThread");

  private static final ClassValue<Boolean> IS_EVENT_LOOP =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> threadClass) {
          return TypeHierarchy.listSupertypes(threadClass).stream()
              .anyMatch(type -> THREAD_TYPE_SUFFIXES.stream().anyMatch(type.getName()::endsWith));
        }
      };

  private EventLoopDetector() {}

  /**
   * Returns whether an asynchronous method must be decided without blocking: if a rule can delay
   * it, or if an event loop might wait for Redis. Other threads do block for a Redis round trip, so
   * that the method runs with its caller's thread-locals.
   */
  static boolean requiresAsyncDecision(MethodRules rules) {
    return rules.canDelayCalls() || (rules.ruleFile().redis() != null && isEventLoopThread());
  }

  public static boolean isEventLoopThread() {
    return IS_EVENT_LOOP.get(Thread.currentThread().getClass());
  }
}
