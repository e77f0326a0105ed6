package dev.weir.agent.hook;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.ForwardingCall;
import java.security.Principal;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An inbound request's view, plus the principal that the application has authenticated. */
public final class PrincipalCall extends ForwardingCall {
  private final Supplier<@Nullable Principal> principalSupplier;

  public PrincipalCall(Call request, Supplier<@Nullable Principal> principalSupplier) {
    super(request);
    this.principalSupplier = principalSupplier;
  }

  @Override
  public @Nullable String getUser() {
    Principal user = findAuthenticatedUser();
    return user == null ? null : user.getName();
  }

  @Override
  public List<String> getClaimValues(String name) {
    Principal user = findAuthenticatedUser();
    return user == null ? List.of() : ClaimReader.readValues(user, name);
  }

  /**
   * Treats Spring Security's anonymous token as no user, or all unauthenticated clients would share
   * its name as their key.
   */
  private @Nullable Principal findAuthenticatedUser() {
    Principal user = principalSupplier.get();
    return user == null || user.getClass().getName().endsWith(".AnonymousAuthenticationToken")
        ? null
        : user;
  }
}
