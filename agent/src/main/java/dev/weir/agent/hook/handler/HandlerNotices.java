package dev.weir.agent.hook.handler;

import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.DecisionStage;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** Logs, once each, the requests to a server's own handlers that rules do not guard. */
public final class HandlerNotices {
  private static final int MAX_MESSAGE_COUNT = 100;
  private static final Set<String> LOGGED_KEYS = ConcurrentHashMap.newKeySet();

  private HandlerNotices() {}

  /**
   * Warns if there are inbound rules that need a principal, which the server cannot supply.
   *
   * @param handlerDescription a constant that names the handlers, in the plural
   */
  public static void warnIfUserIsRequired(Engine engine, String handlerDescription) {
    if (engine.isStageActive(DecisionStage.USER) && tryMarkLogged(handlerDescription)) {
      LoggerFactory.getLogger(HandlerNotices.class)
          .warn(
              "Inbound rules that use user or a claim do not guard {}, which have no principal. Use a header or a cookie as their key.",
              handlerDescription);
    }
  }

  /** Reports handlers that are excluded on purpose. */
  public static void logExclusion(String message) {
    if (tryMarkLogged(message)) {
      LoggerFactory.getLogger(HandlerNotices.class).info("{}", message);
    }
  }

  /** Reports a rule that does not apply as it is written. */
  public static void logWarning(String message) {
    if (tryMarkLogged(message)) {
      LoggerFactory.getLogger(HandlerNotices.class).warn("{}", message);
    }
  }

  private static boolean tryMarkLogged(String key) {
    return !LOGGED_KEYS.contains(key)
        && LOGGED_KEYS.size() < MAX_MESSAGE_COUNT
        && LOGGED_KEYS.add(key);
  }
}
