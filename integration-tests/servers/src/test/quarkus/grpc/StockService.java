package com.shop.quarkus;

import com.google.protobuf.Empty;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.quarkus.grpc.GrpcService;

/** A gRPC service whose one method always fails with {@code INTERNAL}. */
@GrpcService
public class StockService implements BindableService {
  @Override
  public ServerServiceDefinition bindService() {
    MethodDescriptor.Marshaller<Empty> marshaller =
        ProtoUtils.marshaller(Empty.getDefaultInstance());
    MethodDescriptor<Empty, Empty> method =
        MethodDescriptor.newBuilder(marshaller, marshaller)
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("shop.Stock/Fail")
            .build();
    return ServerServiceDefinition.builder("shop.Stock")
        .addMethod(
            method,
            ServerCalls.asyncUnaryCall(
                (request, response) -> response.onError(Status.INTERNAL.asException())))
        .build();
  }
}
