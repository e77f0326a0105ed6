package dev.weir.agent.hook;

import java.lang.reflect.Method;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Reads a top-level claim from a security framework's principal. It never decodes a token. Types
 * are recognized by name, because each application has its own copy of them.
 */
final class ClaimAccessors {
  private static final String SPRING = "org.springframework.security.";
  private static final Accessor NO_CLAIMS = (holder, name) -> null;

  private static final ClassValue<Accessor> ACCESSORS =
      new ClassValue<>() {
        @Override
        protected Accessor computeValue(Class<?> type) {
          return createAccessor(type);
        }
      };

  private interface Accessor {
    @Nullable Object getClaim(Object holder, String name) throws ReflectiveOperationException;
  }

  private ClaimAccessors() {}

  /** Returns the claim {@code name} of {@code principal}, or null if it has none. */
  static @Nullable Object getClaim(Object principal, String name) {
    try {
      return ACCESSORS.get(principal.getClass()).getClaim(principal, name);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "Cannot read claim " + name + " of " + principal.getClass(), e);
    }
  }

  private static Accessor createAccessor(Class<?> type) {
    if (ClaimsPrincipal.class.isAssignableFrom(type)) {
      return (holder, name) -> ((ClaimsPrincipal) holder).getClaim(name);
    }
    Method isAuthenticated = findMethod(type, SPRING + "core.Authentication", "isAuthenticated");
    if (isAuthenticated != null) {
      Accessor accessor = createSpringAuthenticationAccessor(type);
      return (holder, name) ->
          (Boolean) isAuthenticated.invoke(holder) ? accessor.getClaim(holder, name) : null;
    }
    Method getClaim =
        findMethod(type, "org.eclipse.microprofile.jwt.JsonWebToken", "getClaim", String.class);
    if (getClaim == null) {
      getClaim =
          findMethod(
              type, "io.helidon.security.util.AbacSupport", "abacAttributeRaw", String.class);
    }
    if (getClaim != null) {
      return getClaim::invoke;
    }
    Method getClaims = findMethod(type, SPRING + "oauth2.core.ClaimAccessor", "getClaims");
    if (getClaims == null) {
      getClaims =
          findMethod(type, SPRING + "oauth2.core.OAuth2AuthenticatedPrincipal", "getAttributes");
    }
    if (getClaims == null) {
      getClaims =
          findMethod(type, "io.micronaut.security.authentication.Authentication", "getAttributes");
    }
    if (getClaims != null) {
      return createMapAccessor(getClaims);
    }
    LoggerFactory.getLogger(ClaimAccessors.class)
        .warn(
            "A rule uses `claim:`, but Weir cannot read claims from a principal of type {}. Its"
                + " requests have no claims: they get the default rate, and are counted by ip if"
                + " the key is a claim",
            type.getName());
    return NO_CLAIMS;
  }

  /** A bearer token's authentication has the claims. Any other may have them in its principal. */
  private static Accessor createSpringAuthenticationAccessor(Class<?> type) {
    Method getTokenAttributes =
        findMethod(
            type,
            SPRING + "oauth2.server.resource.authentication.AbstractOAuth2TokenAuthenticationToken",
            "getTokenAttributes");
    if (getTokenAttributes != null) {
      return createMapAccessor(getTokenAttributes);
    }
    Method getPrincipal = findMethod(type, SPRING + "core.Authentication", "getPrincipal");
    if (getPrincipal == null) {
      return NO_CLAIMS;
    }
    return (holder, name) -> {
      Object principal = getPrincipal.invoke(holder);
      // Some authentications are their own principal.
      return principal == null || type.isInstance(principal) ? null : getClaim(principal, name);
    };
  }

  private static Accessor createMapAccessor(Method getter) {
    return (holder, name) ->
        getter.invoke(holder) instanceof Map<?, ?> claims ? claims.get(name) : null;
  }

  /** Returns a method of the supertype {@code supertypeName}, or null if there is no such type. */
  private static @Nullable Method findMethod(
      @Nullable Class<?> type, String supertypeName, String name, Class<?>... parameterTypes) {
    if (type == null) {
      return null;
    }
    if (type.getName().equals(supertypeName)) {
      try {
        Method method = type.getMethod(name, parameterTypes);
        method.trySetAccessible(); // Skips the access check of each call.
        return method;
      } catch (NoSuchMethodException absentInThisVersion) {
        return null;
      }
    }
    for (Class<?> implemented : type.getInterfaces()) {
      Method method = findMethod(implemented, supertypeName, name, parameterTypes);
      if (method != null) {
        return method;
      }
    }
    return findMethod(type.getSuperclass(), supertypeName, name, parameterTypes);
  }
}
