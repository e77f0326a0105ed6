package dev.weir.rules.engine;

import dev.weir.rules.call.Call;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Sees calls on their own threads, whether or not they match a rule. */
public interface TrafficObserver {
  /**
   * Called once for each inbound request.
   *
   * @return the receiver of the response's status, which may be reported more than once; null if it
   *     is not required
   */
  @Nullable IntConsumer onRequest(Call request);

  /** Called for each outbound or database call. */
  void onDependencyCall(Call call);
}
