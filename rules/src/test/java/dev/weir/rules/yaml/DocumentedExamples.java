package dev.weir.rules.yaml;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;

/**
 * Collects the example rules files from the README, the docs and the Kubernetes manifest, and the
 * starter file.
 */
final class DocumentedExamples {
  static final Path REPOSITORY_ROOT = Path.of("..");

  private static final Pattern YAML_CODE_BLOCK = Pattern.compile("(?ms)^ *```ya?ml\\R(.*?)^ *```");
  private static final Pattern FIRST_KEY = Pattern.compile("(?m)^(?:- )?([\\w-]+):");
  private static final String CONFIG_MAP_PATH = "deploy/kubernetes/configmap.yaml";
  private static final String CONFIG_MAP_ENTRY = "rules.yaml: |\n";

  private DocumentedExamples() {}

  static List<Named<String>> listAll() throws IOException {
    List<Named<String>> examples =
        new ArrayList<>(List.of(Named.of("starter", StarterFile.readText())));
    String configMap = Files.readString(REPOSITORY_ROOT.resolve(CONFIG_MAP_PATH));
    examples.add(
        Named.of(CONFIG_MAP_PATH, extractRulesFile(configMap.replace("\r\n", "\n")).orElseThrow()));
    try (Stream<Path> rootFiles = Files.list(REPOSITORY_ROOT);
        Stream<Path> docsFiles = Files.list(REPOSITORY_ROOT.resolve("docs"))) {
      for (Path page :
          Stream.concat(rootFiles, docsFiles)
              .filter(file -> file.toString().endsWith(".md"))
              .sorted()
              .toList()) {
        String text = Files.readString(page).replace("\r\n", "\n");
        for (var block : YAML_CODE_BLOCK.matcher(text).results().toList()) {
          String name = page.getFileName() + ":" + SourcePosition.of(text, block.start()).line();
          extractRulesFile(block.group(1)).ifPresent(rules -> examples.add(Named.of(name, rules)));
        }
      }
    }
    return examples;
  }

  /**
   * Returns empty if {@code block} is another tool's YAML. Appends {@code rules: []} to an example
   * that has no {@code rules} key.
   */
  private static Optional<String> extractRulesFile(String block) {
    int entryIndex = block.indexOf(CONFIG_MAP_ENTRY);
    String yaml =
        block
            .substring(entryIndex < 0 ? 0 : entryIndex + CONFIG_MAP_ENTRY.length())
            .stripTrailing()
            .stripIndent();
    String firstKey =
        FIRST_KEY.matcher(yaml).results().map(key -> key.group(1)).findFirst().orElse("");
    if (!SectionKeys.isKnownKey(firstKey) && !firstKey.startsWith("x-")) {
      return Optional.empty();
    }
    return Optional.of(
        yaml.lines().anyMatch(line -> line.startsWith("rules:")) ? yaml : yaml + "\nrules: []");
  }
}
