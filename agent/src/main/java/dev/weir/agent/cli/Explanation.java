package dev.weir.agent.cli;

import java.util.List;

/**
 * The result of {@code explain}. The components' names are the public fields of its JSON.
 *
 * @param missing the rules that {@code --expect} lists and that do not match
 * @param unexpected the rules that match and that {@code --expect}, if given, does not list
 */
record Explanation(
    String call,
    List<MatchedRule> matched,
    List<UnmatchedRule> unmatched,
    List<String> missing,
    List<String> unexpected) {

  record MatchedRule(String name, boolean shadow, List<String> details) {}

  record UnmatchedRule(String name, String reason) {}
}
