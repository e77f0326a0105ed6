package dev.weir.rules.http;

/** gRPC's own mapping of its status codes to HTTP, from {@code google/rpc/code.proto}. */
public final class GrpcStatusCodes {
  private GrpcStatusCodes() {}

  /** Returns the HTTP status for the gRPC status {@code code}; 500 if that is not defined. */
  public static int toHttpStatus(int code) {
    return switch (code) {
      case 0 -> 200; // OK
      case 3, 9, 11 -> 400; // INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE
      case 16 -> 401; // UNAUTHENTICATED
      case 7 -> 403; // PERMISSION_DENIED
      case 5 -> 404; // NOT_FOUND
      case 6, 10 -> 409; // ALREADY_EXISTS, ABORTED
      case 8 -> 429; // RESOURCE_EXHAUSTED
      case 1 -> 499; // CANCELLED
      case 12 -> 501; // UNIMPLEMENTED
      case 14 -> 503; // UNAVAILABLE
      case 4 -> 504; // DEADLINE_EXCEEDED
      default -> 500; // UNKNOWN, INTERNAL, DATA_LOSS
    };
  }
}
