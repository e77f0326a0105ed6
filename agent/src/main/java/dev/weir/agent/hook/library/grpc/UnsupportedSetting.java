package dev.weir.agent.hook.library.grpc;

import dev.weir.rules.call.Refusal;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** The settings that have no effect on a gRPC call. Each is logged once. */
enum UnsupportedSetting {
  USER(
      "gRPC has no authenticated user, so `inbound` rules that use `user` do not apply to gRPC"
          + " calls outside a servlet container, and `method` rules in a gRPC handler get no"
          + " `user`. The same goes for `claim:`. Use a `header:` source for those calls"),
  RETRY(
      "`retry` has no effect on gRPC calls. Set a `retryPolicy` in the channel's service config."
          + " The rule's other settings apply"),
  FALLBACK(
      "A response `fallback` has no effect on gRPC calls, because its body is no gRPC message."
          + " The caller gets the call's status"),
  TIMEOUT(
      "Of `timeout`, a unary gRPC call uses `headers` and `total`, and a gRPC stream only"
          + " `total`. The other limits have no effect on those calls");

  private static final Set<UnsupportedSetting> REPORTED = ConcurrentHashMap.newKeySet();

  private final String message;

  UnsupportedSetting(String message) {
    this.message = message;
  }

  static void reportIfRuleHasFallback(Refusal refusal) {
    if (refusal.rule().getRefusalFallback() != null) {
      FALLBACK.reportOnce();
    }
  }

  void reportOnce() {
    if (!REPORTED.contains(this) && REPORTED.add(this)) {
      LoggerFactory.getLogger(UnsupportedSetting.class).warn(message);
    }
  }
}
