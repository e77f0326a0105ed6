package dev.weir.rules.yaml;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogSectionTest {
  @ParameterizedTest
  @CsvSource({
    "'{format: xml}', json",
    "'{refusals: true}', COUNT/PERIOD",
    "'{refusals: 0/s}', would log nothing",
    "'{refusals: 10001/s}', 10000/s at most",
    "json, '{format: json}'"
  })
  void invalidSettingIsReported(String section, String expectedMessage) {
    assertThat(RulesParsingFixture.collectErrors("{log: " + section + ", rules: []}"))
        .singleElement()
        .asString()
        .contains(expectedMessage);
  }
}
