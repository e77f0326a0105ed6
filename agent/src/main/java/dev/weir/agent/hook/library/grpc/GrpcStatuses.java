package dev.weir.agent.hook.library.grpc;

import dev.weir.rules.http.GrpcRefusals;
import dev.weir.rules.http.GrpcStatusCodes;
import dev.weir.rules.http.SyntheticResponse;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.Map;

/** Converts between gRPC's statuses and HTTP's. */
final class GrpcStatuses {
  private GrpcStatuses() {}

  /** Returns the HTTP status that {@code google/rpc/code.proto} gives for {@code status}. */
  static int toHttpStatus(Status status) {
    return GrpcStatusCodes.toHttpStatus(status.getCode().value());
  }

  /**
   * Returns the status of {@code refusal}, a response to a gRPC request, and copies its other
   * headers to {@code trailers}.
   */
  static Status convertRefusal(SyntheticResponse refusal, Metadata trailers) {
    Map<String, String> headers = refusal.headers();
    headers.forEach((name, value) -> {
      switch (name) {
        case "Content-Type", GrpcRefusals.STATUS_HEADER, GrpcRefusals.MESSAGE_HEADER -> {}
        default -> MetadataHeaders.setValue(trailers, name, value);
      }
    });
    return Status.fromCodeValue(Integer.parseInt(headers.get(GrpcRefusals.STATUS_HEADER)))
        .withDescription(headers.get(GrpcRefusals.MESSAGE_HEADER));
  }

  /** Returns true if {@code context} is cancelled, or is about to be by its deadline's timer. */
  static boolean isCancelledOrExpired(Context context) {
    Deadline deadline = context.getDeadline();
    return context.isCancelled() || (deadline != null && deadline.isExpired());
  }
}
