package dev.weir.agent.hook;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * A hook's adapter for a server's authenticated user, if {@link ClaimAccessors} does not know its
 * type. The claims must be those of a token that the application has verified.
 */
public interface ClaimsPrincipal extends Principal {

  /**
   * Returns the top-level claim {@code name}, or null if there is none. A JSON object is a {@link
   * java.util.Map}, and an array is a {@link java.util.Collection}.
   */
  @Nullable Object getClaim(String name);
}
