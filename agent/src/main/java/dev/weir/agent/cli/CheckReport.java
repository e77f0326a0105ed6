package dev.weir.agent.cli;

import java.util.List;

/** The result of {@code check}. The components' names are the public fields of its JSON. */
record CheckReport(boolean valid, List<CheckedFile> files) {
  /**
   * The result for one argument.
   *
   * @param unsetVariables those that {@code --no-env} tolerated; if there are any, the settings and
   *     rules have no descriptions, because some of their values are unknown
   */
  record CheckedFile(
      String file,
      boolean valid,
      List<String> errors,
      List<String> unsetVariables,
      List<String> settings,
      List<CheckedRule> rules) {}

  record CheckedRule(String name, String kind, List<String> description) {}
}
