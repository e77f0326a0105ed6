package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.RulesParsingFixture.getSingleError;
import static dev.weir.rules.yaml.RulesParsingFixture.parseFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.model.DecisionStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LookupSectionTest {
  private Path table;

  @BeforeEach
  void writeTable(@TempDir Path directory) throws IOException {
    table = Files.writeString(directory.resolve("plans.csv"), "key,plan\nann,pro\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          file: TABLE, by: user             | inbound: /a, key: lookup:plna | does not declare; did you mean `plan`?
          file: TABLE, by: user             | inbound: /a, key: ip          | this lookup has no effect because no rule uses `lookup:plan`
          file: TABLE, by: user             | outbound: a, key: lookup:plan | uses `user` through its lookup, which `outbound` calls do not have
          file: TABLE, by: path:id          | inbound: /a, key: lookup:plan | uses `path:NAME` through its lookup
          file: TABLE, by: lookup:plan      | inbound: /a, key: lookup:plan | `by` uses a `lookup:NAME` that `lookups` does not declare
          file: TABLE                       | outbound: a, key: lookup:plan | this lookup requires `by`
          by: user                          | inbound: /a, key: lookup:plan | this lookup requires `file`
          file: absent.csv, by: user        | inbound: /a, key: lookup:plan | rules.yaml:1:24: `file` cannot be read: no such file as
          file: TABLE, by: ip               | inbound: /a, key: lookup:plan | plans.csv:2:1: the key is not a single value of `ip`
          file: TABLE, by: user, column: id | inbound: /a, key: lookup:plan | unknown key `column` in a lookup
          """)
  void reportsOneError(String lookup, String rule, String expectedMessage) {
    assertThat(getSingleError(formatFile(lookup, rule))).contains(expectedMessage);
  }

  @Test
  void aRuleIsDecidedWhenTheSourceOfItsLookupIsKnown() {
    assertThat(
            parseFile(formatFile("file: TABLE, by: user", "inbound: /a, key: lookup:plan"))
                .rules()
                .get(0)
                .getStage())
        .isEqualTo(DecisionStage.USER);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "when: {lookup:plan: Pro}, limit: 1/s",
        "key: lookup:plan, limit: {rate: 1/s, overrides: {Pro: 2/s}}",
        "limit: {rate: 1/s, overrides-by: lookup:plan, overrides: {Pro: 2/s}}"
      })
  void aValueThatDiffersFromTheRulesOnlyInCaseIsAnError(String settings) throws IOException {
    String yaml =
        "lookups: {plan: {file: '%s', by: user}}\nrules: [{name: a, inbound: /a, %s}]"
            .formatted(table, settings);
    assertThat(getSingleError(yaml))
        .contains("plans.csv:2:1: this row's value differs only in case");

    Files.writeString(table, "key,plan\nann,Pro\nbob,free\ncy,Free\n");
    assertThat(parseFile(yaml).lookups().get(0).getRowCount()).isEqualTo(3);
  }

  @Test
  void removingAllRulesLeavesTheLookupsValid() {
    assertThat(
            parseFile("lookups: {plan: {file: '%s', by: user}}\nrules: []".formatted(table))
                .lookups())
        .hasSize(1);
  }

  private String formatFile(String lookup, String rule) {
    return "lookups: {plan: {%s}}\nrules: [{name: a, %s, limit: 1/s}]"
        .formatted(lookup.replace("TABLE", "'" + table + "'"), rule);
  }
}
