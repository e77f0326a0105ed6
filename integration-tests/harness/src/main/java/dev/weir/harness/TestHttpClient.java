package dev.weir.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An HTTP client for one loopback port. {@code headers} are alternating names and values. */
public final class TestHttpClient {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  private final int port;

  /** A response with its complete body. */
  public record TestResponse(int status, HttpHeaders headers, String body) {
    /** Returns the header's values joined by commas, or null if it is absent. */
    public @Nullable String header(String name) {
      List<String> values = headers.allValues(name);
      return values.isEmpty() ? null : String.join(", ", values);
    }
  }

  public TestHttpClient(int port) {
    this.port = port;
  }

  public int getPort() {
    return port;
  }

  public TestResponse get(String path, String... headers) {
    return send("GET", path, "", headers);
  }

  public TestResponse send(String method, String path, String body, String... headers) {
    return sendAsync(method, path, body, headers).join();
  }

  public CompletableFuture<TestResponse> sendAsync(
      String method, String path, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .timeout(ForkedProcess.DEFAULT_TIMEOUT)
            .method(
                method, body.isEmpty() ? BodyPublishers.noBody() : BodyPublishers.ofString(body));
    return CLIENT
        .sendAsync(
            (headers.length == 0 ? request : request.headers(headers)).build(),
            BodyHandlers.ofString())
        .thenApply(response ->
            new TestResponse(response.statusCode(), response.headers(), response.body()));
  }

  /** Sends {@code count} GET requests sequentially, and returns their statuses. */
  public List<Integer> getStatuses(String path, int count, String... headers) {
    return IntStream.range(0, count).mapToObj(i -> get(path, headers).status()).toList();
  }

  /** Sends {@code count} GET requests concurrently. */
  public List<CompletableFuture<TestResponse>> getConcurrently(
      String path, int count, String... headers) {
    return IntStream.range(0, count).mapToObj(i -> sendAsync("GET", path, "", headers)).toList();
  }

  /** Sends a GET without encoding or normalising {@code target}, and returns the open socket. */
  public Socket sendRawGet(String target) {
    return UncheckedIo.call(() -> {
      Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
      socket.setSoTimeout((int) ForkedProcess.DEFAULT_TIMEOUT.toMillis());
      String request =
          "GET " + target + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(ISO_8859_1));
      return socket;
    });
  }

  /** Returns the status of a {@link #sendRawGet} request. */
  public int getRawStatus(String target) {
    return UncheckedIo.call(() -> {
      try (Socket socket = sendRawGet(target)) {
        return Integer.parseInt(
            new String(socket.getInputStream().readNBytes(12), ISO_8859_1).substring(9, 12));
      }
    });
  }
}
