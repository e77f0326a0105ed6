package dev.weir.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.harness.ForkedProcess;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;

/** Posts bodies to the shop's paths under {@code /body}. */
final class BodyClient implements AutoCloseable {
  /** The ways to transmit a body. */
  enum Framing {
    CONTENT_LENGTH,
    CHUNKED,
    EXPECT_CONTINUE,
    HTTP_2
  }

  private final int port;
  private final Framing framing;
  private final HttpClient client;

  BodyClient(int port, Framing framing) {
    this(port, framing, "127.0.0.1");
  }

  BodyClient(int port, Framing framing, String localAddress) {
    this.port = port;
    this.framing = framing;
    client =
        HttpClient.newBuilder()
            .version(
                framing == Framing.HTTP_2 ? HttpClient.Version.HTTP_2 : HttpClient.Version.HTTP_1_1)
            .localAddress(InetAddress.ofLiteral(localAddress))
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    if (framing == Framing.HTTP_2) {
      // Only a request without a body upgrades the connection on every server.
      sendRequest(newRequest("upgrade"));
    }
  }

  HttpResponse<String> post(String target, String contentType, String body) {
    return post(target, contentType, body.getBytes(UTF_8));
  }

  HttpResponse<String> post(String target, String contentType, byte[] body, String... headers) {
    HttpRequest.Builder request =
        newRequest(target)
            .header("Content-Type", contentType)
            .expectContinue(framing == Framing.EXPECT_CONTINUE)
            .POST(
                framing == Framing.CHUNKED || framing == Framing.HTTP_2
                    ? BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body))
                    : BodyPublishers.ofByteArray(body));
    return sendRequest(headers.length == 0 ? request : request.headers(headers));
  }

  @Override
  public void close() {
    client.shutdownNow();
  }

  private HttpRequest.Builder newRequest(String target) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/shop/body/" + target))
        .timeout(ForkedProcess.DEFAULT_TIMEOUT);
  }

  private HttpResponse<String> sendRequest(HttpRequest.Builder request) {
    return client.sendAsync(request.build(), BodyHandlers.ofString(UTF_8)).join();
  }
}
