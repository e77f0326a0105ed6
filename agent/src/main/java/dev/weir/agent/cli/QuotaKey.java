package dev.weir.agent.cli;

import dev.weir.rules.match.CallKey;
import dev.weir.rules.match.MaskedKey;

/** The key that the arguments of {@code quota} name. */
sealed interface QuotaKey {
  /** A key whose values were given. */
  record Plain(CallKey key) implements QuotaKey {}

  /** A key that was copied from the log, with the digests of its addresses. */
  record Masked(MaskedKey key) implements QuotaKey {}
}
