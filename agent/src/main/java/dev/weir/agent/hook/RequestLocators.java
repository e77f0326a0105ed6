package dev.weir.agent.hook;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The {@link RequestLocator}s of the servers that this JVM runs. */
public final class RequestLocators {
  /** Weak, so that an undeployed application's class loader can be collected. */
  private static volatile List<WeakReference<RequestLocator>> locators = List.of();

  private RequestLocators() {}

  /** Registers {@code locator} for as long as the caller keeps it strongly reachable. */
  public static synchronized void register(RequestLocator locator) {
    List<WeakReference<RequestLocator>> updated = new ArrayList<>(locators);
    updated.removeIf(reference -> reference.refersTo(null));
    updated.add(new WeakReference<>(locator));
    locators = List.copyOf(updated);
  }

  static @Nullable InboundRequest findRequest() {
    return locators.isEmpty() ? null : findFirst(RequestLocator::findRequest);
  }

  static @Nullable RequestScope findScope() {
    return locators.isEmpty() ? null : findFirst(RequestLocator::findScope);
  }

  private static <T> @Nullable T findFirst(Function<RequestLocator, @Nullable T> lookup) {
    for (WeakReference<RequestLocator> reference : locators) {
      RequestLocator locator = reference.get();
      T result = locator == null ? null : lookup.apply(locator);
      if (result != null) {
        return result;
      }
    }
    return null;
  }
}
