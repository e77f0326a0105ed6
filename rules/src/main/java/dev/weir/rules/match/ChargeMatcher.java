package dev.weir.rules.match;

import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.model.Charge;
import dev.weir.rules.model.StatusCodeSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tests responses against a limit's {@code charge}. */
public final class ChargeMatcher {
  private record HeaderMatcher(String name, List<Glob> values) {
    boolean matches(Map<String, String> headers) {
      String value = headers.get(name);
      return value != null && values.stream().anyMatch(glob -> glob.matches(value));
    }
  }

  private record ConditionMatcher(@Nullable StatusCodeSet statuses, List<HeaderMatcher> headers) {
    boolean matches(int status, @Nullable Map<String, String> responseHeaders) {
      return (statuses == null || statuses.contains(status))
          && (responseHeaders == null
              || headers.isEmpty()
              || headers.stream().allMatch(header -> header.matches(responseHeaders)));
    }
  }

  private final ConditionMatcher[] conditions;

  public ChargeMatcher(Charge charge) {
    conditions =
        charge.conditions().stream().map(ChargeMatcher::compile).toArray(ConditionMatcher[]::new);
  }

  /**
   * Returns true if the response consumes permits. What is unknown about it counts as matching.
   *
   * @param headers values by the names of {@link Charge#listHeaderNames}; null if unknown
   */
  public boolean matches(int status, @Nullable Map<String, String> headers) {
    for (ConditionMatcher condition : conditions) {
      if (condition.matches(status, headers)) {
        return true;
      }
    }
    return status == CallOutcome.UNKNOWN_STATUS;
  }

  private static ConditionMatcher compile(Charge.ResponseCondition condition) {
    return new ConditionMatcher(
        condition.statuses(),
        condition.headers().entrySet().stream()
            .map(header ->
                new HeaderMatcher(
                    header.getKey(), header.getValue().stream().map(Glob::of).toList()))
            .toList());
  }
}
