package dev.weir.agent.hook.library.helidon;

import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.Invocation;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.http.SyntheticResponse;
import io.helidon.http.Header;
import io.helidon.http.HeaderValues;
import io.helidon.http.Status;
import io.helidon.webserver.CloseConnectionException;
import io.helidon.webserver.http.RoutingResponse;
import io.helidon.webserver.http.ServerRequest;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the response to a refused request. */
final class HelidonRefusalWriter {
  private HelidonRefusalWriter() {}

  /**
   * Sends {@code refusal}, and makes {@code invocation} return {@code result}. If the client has
   * left, makes it throw Helidon's exception instead, which closes the connection.
   */
  static void writeRefusal(
      SyntheticResponse refusal,
      ServerRequest request,
      RoutingResponse response,
      Invocation invocation,
      @Nullable Object result) {
    invocation.setResult(result);
    byte[] body = refusal.encodeBody();
    response.resetRouting();
    response.status(Status.create(refusal.status()));
    refusal.headers().forEach((name, value) -> response.header(HeaderValues.create(name, value)));
    try {
      // Helidon would send a body in response to HEAD too.
      response.send(request.prologue().method().text().equals("HEAD") ? new byte[0] : body);
      response.commit();
    } catch (CloseConnectionException | UncheckedIOException clientDisconnected) {
      invocation.setThrown(clientDisconnected);
    }
  }

  /** If {@code thrown} results from a refused call, sends the refusal in place of the error. */
  static void replaceThrownRefusal(
      Engine engine,
      Throwable thrown,
      ServerRequest request,
      RoutingResponse response,
      Invocation invocation) {
    SyntheticResponse refusal =
        InboundLayer.findRefusalResponse(
            engine, thrown, name -> HelidonCall.findHeader(request.headers(), name));
    if (refusal == null) {
      return;
    }
    List<Header> headers = response.headers().stream().toList();
    if (response.reset()) {
      for (Header header : headers) {
        if (!InboundLayer.isStaleAfterRefusal(header.name())) {
          response.header(header);
        }
      }
      writeRefusal(refusal, request, response, invocation, null);
    }
  }
}
