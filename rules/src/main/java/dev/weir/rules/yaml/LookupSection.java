package dev.weir.rules.yaml;

import dev.weir.rules.lookup.InvalidTableException;
import dev.weir.rules.model.Lookup;
import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads {@code lookups}, resolves the source {@code lookup:NAME}, and loads the tables. */
final class LookupSection {
  private static final int MAX_LOOKUPS = 32;

  /**
   * A lookup with its position in a rules file.
   *
   * @param file the {@code file} setting; null if a setting is invalid, so that {@code lookup} has
   *     placeholder values
   */
  private record Declaration(Lookup lookup, ValueReader name, @Nullable ValueReader file) {}

  private final Map<String, Declaration> declarations = new LinkedHashMap<>();
  private final Set<String> usedNames = new HashSet<>();

  /**
   * Reads the {@code lookups} of each file.
   *
   * @param sections in increasing precedence: a lookup replaces an earlier one of the same name
   */
  LookupSection(List<ValueReader> sections) {
    Map<String, ValueReader.MappingEntry> entries = new LinkedHashMap<>();
    for (ValueReader section : sections) {
      for (ValueReader.MappingEntry entry :
          section.validateNotEmpty().getEntries("{plan: {file: plans.csv, by: user}}")) {
        String name = entry.key().parseScalar(NameSyntax::parseRuleName);
        if (name != null) {
          entries.put(name, entry);
        }
      }
    }
    for (Map.Entry<String, ValueReader.MappingEntry> entry : entries.entrySet()) {
      declarations.put(entry.getKey(), readDeclaration(entry.getKey(), entry.getValue()));
    }
  }

  /** Returns the source {@code lookup:name}, or throws if there is no such lookup. */
  Source resolveSource(String name) {
    Declaration declaration = declarations.get(name);
    if (declaration == null) {
      throw new InvalidValueException(
          "uses a `lookup:NAME` that `lookups` does not declare"
              + KeywordParser.formatSuggestion(name, List.copyOf(declarations.keySet())));
    }
    usedNames.add(name);
    return Source.ofLookup(declaration.lookup);
  }

  /** Returns false if {@code source} is a lookup whose {@code by} may be a placeholder. */
  boolean isValid(Source source) {
    Declaration declaration = source.lookup() == null ? null : declarations.get(source.name());
    return declaration == null
        || (declaration.file != null && isValid(declaration.lookup.getSettings().by()));
  }

  /** Reports the root file's unused lookups. An included file may declare some for other files. */
  void reportUnusedLookups() {
    for (Declaration declaration : declarations.values()) {
      if (!isUsed(declaration) && declaration.name.getErrors().isRootFile()) {
        declaration
            .name
            .withLabel("this lookup")
            .reportNoEffect("because no rule uses `lookup:" + declaration.lookup.getName() + "`");
      }
    }
  }

  /** Loads and returns the lookups that are used, or are declared in the root file. */
  List<Lookup> loadTables(FileLoader loader, TrustedProxies proxies, List<Rule> rules) {
    List<Lookup> lookups = new ArrayList<>();
    for (Declaration declaration : declarations.values()) {
      ValueReader file = declaration.file;
      if (file != null && (isUsed(declaration) || file.getErrors().isRootFile())) {
        loadTable(declaration.lookup, file, loader, proxies);
        validateValueCase(declaration.lookup, rules, file.getErrors());
        lookups.add(declaration.lookup);
      }
    }
    return List.copyOf(lookups);
  }

  private boolean isUsed(Declaration declaration) {
    return usedNames.contains(declaration.lookup.getName());
  }

  private Declaration readDeclaration(String name, ValueReader.MappingEntry entry) {
    ValidationErrors errors = entry.value().getErrors();
    if (declarations.size() == MAX_LOOKUPS) {
      throw errors.addFatalError(
          entry.key().getPosition(), "`lookups` exceeds the maximum of " + MAX_LOOKUPS);
    }
    int errorCountBefore = errors.getReportCount();
    MappingReader fields =
        new MappingReader(entry.value().withLabel("this lookup"), SectionKeys.LOOKUP);
    ValueReader file = fields.getRequiredValue("file", "plans.csv");
    Path path = file.parsePath();
    Source by =
        fields
            .getRequiredValue("by", "header:X-Api-Key")
            .parseScalar(new RuleScope(null, List.of(), this)::parseSupportedSource);
    LookupSettings settings =
        new LookupSettings(
            Objects.requireNonNullElse(path, Path.of("")),
            Objects.requireNonNullElse(by, new Source(Source.Kind.HOST, "")),
            fields.getValue("key-column").parseScalar(LookupSection::parseColumnName),
            fields.getValue("value-column").parseScalar(LookupSection::parseColumnName));
    return new Declaration(
        new Lookup(name, settings),
        entry.key(),
        errors.getReportCount() == errorCountBefore ? file : null);
  }

  private static String parseColumnName(String text) {
    InvalidValueException.require(!text.isBlank(), "must be a name from the header row");
    return text.strip();
  }

  private static void loadTable(
      Lookup lookup, ValueReader file, FileLoader loader, TrustedProxies proxies) {
    Path path = lookup.getSettings().file();
    try {
      lookup.setTable(loader.loadTable(lookup.getSettings(), proxies));
    } catch (IOException e) {
      file.reportReadError(path, e);
    } catch (InvalidTableException e) {
      reportTableError(lookup, e.getLineNumber(), e.getReason(), file.getErrors());
    }
  }

  /**
   * Reports a value such as {@code Suspended}, which would silently miss a rule's {@code
   * suspended}.
   */
  private static void validateValueCase(Lookup lookup, List<Rule> rules, ValidationErrors errors) {
    Source source = Source.ofLookup(lookup);
    Set<String> listedValues =
        rules.stream().flatMap(rule -> rule.streamListedValues(source)).collect(Collectors.toSet());
    Set<String> listedInAnyCase = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    listedInAnyCase.addAll(listedValues);
    lookup
        .getLineNumbersByValue()
        .forEach((value, lineNumber) -> {
          if (!listedValues.contains(value) && listedInAnyCase.contains(value)) {
            reportTableError(
                lookup,
                lineNumber,
                "this row's value differs only in case from one that a rule lists for `"
                    + source
                    + "`, so it would not match; use one spelling, or list both",
                errors);
          }
        });
  }

  private static void reportTableError(
      Lookup lookup, long lineNumber, String message, ValidationErrors errors) {
    errors
        .forFile(lookup.getSettings().file().toString())
        .addError(new SourcePosition((int) lineNumber, 1), message);
  }
}
