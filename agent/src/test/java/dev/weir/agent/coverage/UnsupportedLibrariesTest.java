package dev.weir.agent.coverage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.model.RuleKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnsupportedLibrariesTest {
  @ParameterizedTest
  @CsvSource({
    "org/asynchttpclient/DefaultAsyncHttpClient, AsyncHttpClient",
    "org/apache/pulsar/shade/org/asynchttpclient/DefaultAsyncHttpClient, AsyncHttpClient",
    "myorg/asynchttpclient/DefaultAsyncHttpClient, ''",
    "com/shop/DefaultAsyncHttpClient, ''"
  })
  void recognisesOriginalAndRelocatedClasses(String internalName, String expectedNames) {
    UnsupportedLibraries libraries = new UnsupportedLibraries();
    libraries.recordClass(internalName);

    assertThat(String.join(",", libraries.listLoaded(RuleKind.OUTBOUND))).isEqualTo(expectedNames);
  }

  @Test
  void helidonWebSocketIsUnsupportedUnlessItsHandshakeIsRouted() {
    UnsupportedLibraries libraries = new UnsupportedLibraries();
    libraries.recordClass("io/helidon/webserver/websocket/WsConnection");
    assertThat(libraries.listLoaded(RuleKind.INBOUND))
        .containsExactly("Helidon 4.0 to 4.4 WebSocket");

    libraries.recordClass("io/helidon/webserver/websocket/WsUpgrader$RoutedUpgrader");
    assertThat(libraries.listLoaded(RuleKind.INBOUND)).isEmpty();
  }

  @Test
  void micronautIsAKnownServerBeforeItsFirstRequest() {
    UnsupportedLibraries libraries = new UnsupportedLibraries();
    assertThat(libraries.hasLazilyHookedServer()).isFalse();

    libraries.recordClass("io/micronaut/http/server/netty/NettyHttpServer");

    assertThat(libraries.hasLazilyHookedServer()).isTrue();
    assertThat(libraries.listLoaded(RuleKind.INBOUND)).isEmpty();
  }
}
