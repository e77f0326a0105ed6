package dev.weir.agent.coverage;

import dev.weir.agent.hook.HookPoint;
import dev.weir.agent.weave.HookPointSource;
import dev.weir.rules.model.RuleKind;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Records which known servers and clients that have no hook are loaded. It weaves nothing. */
final class UnsupportedLibraries implements HookPointSource {
  private record Library(String name, RuleKind ruleKind) {}

  private static final Library OLD_HELIDON_WEB_SOCKET =
      new Library("Helidon 4.0 to 4.4 WebSocket", RuleKind.INBOUND);

  /** Since Helidon 4.5, this class passes a handshake through the filters. It loads at start-up. */
  private static final String HELIDON_ROUTED_UPGRADER =
      "io/helidon/webserver/websocket/WsUpgrader$RoutedUpgrader";

  /** Its hooked class loads with the first request, which may be long after a TCP health check. */
  private static final String MICRONAUT_SERVER = "io/micronaut/http/server/netty/NettyHttpServer";

  /** Each key is a class that loads only when its server or client is used. */
  private static final Map<String, Library> LIBRARIES_BY_INTERNAL_NAME =
      Map.ofEntries(
          describeServer("Akka HTTP", "akka/http/impl/engine/server/HttpServerBluePrint$"),
          describeServer("Armeria", "com/linecorp/armeria/server/HttpServerHandler"),
          describeServer("Dubbo", "org/apache/dubbo/rpc/proxy/AbstractProxyInvoker"),
          describeServer("Helidon 1 to 3", "io/helidon/webserver/ForwardingHandler"),
          Map.entry("io/helidon/webserver/websocket/WsConnection", OLD_HELIDON_WEB_SOCKET),
          describeServer("Helidon gRPC", "io/helidon/webserver/grpc/GrpcProtocolHandler"),
          describeServer("Ktor", "io/ktor/server/engine/DefaultEnginePipelineKt"),
          describeServer(
              "Micronaut 1 to 3", "io/micronaut/http/server/netty/decoders/HttpRequestDecoder"),
          describeServer("Micronaut 4.0 to 4.4", "io/micronaut/http/server/netty/body/ByteBody"),
          describeServer(
              "Pekko HTTP", "org/apache/pekko/http/impl/engine/server/HttpServerBluePrint$"),
          describeServer("Vert.x HTTP/3", "io/vertx/core/http/impl/http3/Http3ServerConnection"),
          describeClient("Armeria", "com/linecorp/armeria/client/HttpClientDelegate"),
          describeClient("AsyncHttpClient", "org/asynchttpclient/DefaultAsyncHttpClient"),
          describeClient("AWS CRT", "software/amazon/awssdk/http/crt/AwsCrtHttpClientBase"),
          describeClient(
              "Commons HttpClient 3", "org/apache/commons/httpclient/HttpMethodDirector"),
          describeClient("Jetty 9 to 11", "org/eclipse/jetty/client/HttpDestination"),
          describeClient("Ktor CIO", "io/ktor/client/engine/cio/CIOEngine"),
          describeClient("Micronaut", "io/micronaut/http/client/netty/ConnectionManager"),
          describeClient("OkHttp 2", "com/squareup/okhttp/Call"));

  private final CopyOnWriteArrayList<Library> loadedLibraries = new CopyOnWriteArrayList<>();
  private volatile boolean helidonRoutesHandshakes;
  private volatile boolean micronautLoaded;

  @Override
  public List<HookPoint> findHookPoints(
      @Nullable ClassLoader loader, String internalName, byte[] classFile) {
    recordClass(internalName);
    return List.of();
  }

  /** Also recognises a class that a shaded jar has moved under another package. */
  void recordClass(String internalName) {
    for (Map.Entry<String, Library> entry : LIBRARIES_BY_INTERNAL_NAME.entrySet()) {
      int prefixLength = internalName.length() - entry.getKey().length();
      if (internalName.endsWith(entry.getKey())
          && (prefixLength == 0 || internalName.charAt(prefixLength - 1) == '/')) {
        loadedLibraries.addIfAbsent(entry.getValue());
      }
    }
    if (internalName.endsWith(HELIDON_ROUTED_UPGRADER)) {
      helidonRoutesHandshakes = true;
    } else if (internalName.endsWith(MICRONAUT_SERVER)) {
      micronautLoaded = true;
    }
  }

  /** Returns true if a known server is loaded that is hooked only at its first request. */
  boolean hasLazilyHookedServer() {
    return micronautLoaded;
  }

  /** Returns the names of the loaded libraries whose calls escape rules of {@code ruleKind}. */
  List<String> listLoaded(RuleKind ruleKind) {
    return loadedLibraries.stream()
        .filter(library -> library.ruleKind() == ruleKind)
        .filter(library -> !(helidonRoutesHandshakes && library.equals(OLD_HELIDON_WEB_SOCKET)))
        .map(Library::name)
        .toList();
  }

  private static Map.Entry<String, Library> describeServer(String name, String internalName) {
    return Map.entry(internalName, new Library(name, RuleKind.INBOUND));
  }

  private static Map.Entry<String, Library> describeClient(String name, String internalName) {
    return Map.entry(internalName, new Library(name, RuleKind.OUTBOUND));
  }
}
