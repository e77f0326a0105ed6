package dev.weir.rules.engine;

import dev.weir.rules.call.Refusal;

/**
 * What refused a call within one rule.
 *
 * @param limitName empty unless a rate limit refused the call
 */
public record RefusalCause(String limitName, Refusal.Reason reason) {}
