package dev.weir.rules.http;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.Refusal;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The form of a refusal that a gRPC client understands: a trailers-only response. */
public final class GrpcRefusals {
  public static final String CONTENT_TYPE = "application/grpc";
  public static final String STATUS_HEADER = "grpc-status";
  public static final String MESSAGE_HEADER = "grpc-message";

  private static final int INVALID_ARGUMENT = 3;
  private static final int RESOURCE_EXHAUSTED = 8;
  private static final int UNAVAILABLE = 14;

  /** A retry policy's backoff is unlikely to outlast a longer wait. */
  private static final long MAX_RETRYABLE_WAIT_MICROS = 5_000_000;

  private GrpcRefusals() {}

  /** Returns the gRPC status code for a refusal whose HTTP status is {@code httpStatus}. */
  public static int toStatusCode(int httpStatus) {
    return switch (httpStatus) {
      case 400 -> INVALID_ARGUMENT;
      case 429 -> RESOURCE_EXHAUSTED;
      default -> UNAVAILABLE;
    };
  }

  /** Returns true if {@code request} has gRPC's content type, with any subtype or parameter. */
  static boolean isGrpcRequest(Call request) {
    return isGrpcContentType(request.getHeader("Content-Type"));
  }

  /** Returns true if the {@code Content-Type} value {@code type} is gRPC's, but not gRPC-Web's. */
  public static boolean isGrpcContentType(@Nullable String type) {
    int length = CONTENT_TYPE.length();
    return type != null
        && type.regionMatches(true, 0, CONTENT_TYPE, 0, length)
        && (type.length() == length || type.charAt(length) == '+' || type.charAt(length) == ';');
  }

  /**
   * Adds the status of {@code refusal} to {@code headers}, and returns the response.
   *
   * <p>The pushback is never positive, because that makes a Java client retry even the codes that
   * its policy does not list. A negative one forbids a retry, so it is sent only for a limit: after
   * another guard's refusal a different replica may admit the call.
   */
  static SyntheticResponse createResponse(
      Refusal refusal, int httpStatus, Map<String, String> headers) {
    int code = toStatusCode(httpStatus);
    headers.put("Content-Type", CONTENT_TYPE);
    headers.put(STATUS_HEADER, Integer.toString(code));
    // Needs no percent-encoding, since the names of rules are restricted to plain ASCII.
    headers.put(MESSAGE_HEADER, refusal.formatMessage());
    if (code == RESOURCE_EXHAUSTED && refusal.retryAfterMicros() > MAX_RETRYABLE_WAIT_MICROS) {
      headers.put("grpc-retry-pushback-ms", "-1");
    }
    return new SyntheticResponse(200, headers, "");
  }
}
