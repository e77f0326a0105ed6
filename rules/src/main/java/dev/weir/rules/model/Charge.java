package dev.weir.rules.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A limit's {@code charge}: a call consumes permits if its response meets any of the conditions.
 */
public record Charge(List<ResponseCondition> conditions) {

  /**
   * Matches a response that has one of {@code statuses}, and a listed value in each of {@code
   * headers}.
   *
   * @param statuses null for any status
   * @param headers values, in which {@code *} matches any text, by header name in lower case
   */
  public record ResponseCondition(
      @Nullable StatusCodeSet statuses, Map<String, List<String>> headers) {}

  /** Returns the names of the response headers that the conditions read. */
  public List<String> listHeaderNames() {
    return conditions.stream()
        .flatMap(condition -> condition.headers().keySet().stream())
        .distinct()
        .toList();
  }
}
