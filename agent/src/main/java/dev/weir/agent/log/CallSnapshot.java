package dev.weir.agent.log;

import dev.weir.agent.hook.RequestScope;
import dev.weir.rules.call.Call;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The raw values of a call that the refusal log needs. They are copied before the decision, after
 * which the server may reuse the request's objects.
 *
 * @param host null for an inbound request
 */
record CallSnapshot(
    @Nullable String httpMethod,
    @Nullable String host,
    @Nullable String path,
    @Nullable String traceparent) {

  /** The W3C Trace Context header. A later version may append fields. */
  private static final Pattern TRACEPARENT =
      Pattern.compile("(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?");

  /** A call inside a request gets the values that it lacks from that request. */
  static CallSnapshot of(Call call) {
    boolean hasDestination = call.getPort() >= 0;
    boolean isMethodCall = call.getMethodName() != null;
    String traceparent = call.getHeader("traceparent");
    RequestScope scope =
        traceparent == null && (hasDestination || isMethodCall) ? RequestScope.findCurrent() : null;
    Call described = scope != null && isMethodCall ? scope.getCall() : call;
    return new CallSnapshot(
        described.getHttpMethod(),
        hasDestination ? call.getHost() : null,
        described.getPath(),
        scope == null ? traceparent : scope.getCall().getHeader("traceparent"));
  }

  /** Returns null unless the call has a valid {@code traceparent}. */
  @Nullable String parseTraceId() {
    Matcher fields = TRACEPARENT.matcher(traceparent == null ? "" : traceparent.strip());
    return fields.matches() ? fields.group(1) : null;
  }
}
