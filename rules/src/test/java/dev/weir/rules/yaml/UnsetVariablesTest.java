package dev.weir.rules.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.rules.model.RuleFile;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;

/** Checks {@link RulesReader#readPartially}, on which {@code check --no-env} relies. */
class UnsetVariablesTest {
  private final Set<String> unsetVariables = new HashSet<>();

  @Test
  void listsUnsetVariablesAndStillReportsOtherErrors() throws Exception {
    String yaml = "rules: [{name: a, inbound: '${PATH_A:-/a}', limit: '${RATE}', mode: %s}]";

    assertThat(readPartially(yaml.formatted("shadow")).rules()).hasSize(1);
    assertThat(unsetVariables).containsExactly("RATE");
    assertThatThrownBy(() -> readPartially(yaml.formatted("shade")))
        .hasMessageContaining("`mode`")
        .hasMessageNotContaining("RATE");
  }

  @ParameterizedTest
  @MethodSource("dev.weir.rules.yaml.DocumentedExamples#listAll")
  void anUnsetVariableInPlaceOfAnyValueCausesNoError(String example) {
    List<String> errors = new ArrayList<>();
    for (Event event : new Yaml().parse(new StringReader(example))) {
      if (event instanceof ScalarEvent) {
        String prefix =
            example.substring(0, example.offsetByCodePoints(0, event.getStartMark().getIndex()));
        String suffix =
            example.substring(example.offsetByCodePoints(0, event.getEndMark().getIndex()));
        if (suffix.startsWith(":") || prefix.matches("(?s)(.*\n)?include:[^\n]*")) {
          continue;
        }
        try {
          readPartially(prefix + "'${UNSET}'" + suffix);
        } catch (InvalidRulesException e) {
          errors.add("line " + (event.getStartMark().getLine() + 1) + ": " + e.getMessage());
        }
      }
    }
    assertThat(errors).isEmpty();
  }

  private RuleFile readPartially(String yaml) throws InvalidRulesException {
    return RulesReader.readPartially(
        ExampleLoader.EXAMPLE_PATH, new ExampleLoader(yaml), name -> null, unsetVariables);
  }
}
