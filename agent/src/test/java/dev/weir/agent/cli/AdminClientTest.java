package dev.weir.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdminClientTest {
  @ParameterizedTest
  @CsvSource({
    "localhost:9464, http://localhost:9464/status",
    "http://127.0.0.1:9464/, http://127.0.0.1:9464/status",
    "http://[::1]:9464/status, http://[::1]:9464/status",
    "https://ops.test/weir/metrics, https://ops.test/weir/status",
    "http://status, http://status/status"
  })
  void adminUrlIsResolvedToItsStatusPath(String argument, String expectedUrl) {
    assertThat(AdminClient.parseStatusUrl(argument)).hasToString(expectedUrl);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "http://",
        "/status",
        "file:///a",
        "http://a:b@c",
        "http://a?b",
        "a b",
        "a:70000"
      })
  void invalidUrlIsRejected(String argument) {
    assertThat(AdminClient.parseStatusUrl(argument)).isNull();
  }
}
