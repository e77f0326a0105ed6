package dev.weir.rules.yaml;

import java.util.HashMap;
import java.util.Map;

/** Reports duplicate rule and limit names. State is keyed by name, so each must be unique. */
final class NameRegistry {
  private final Map<String, ValueReader> declarationsByName = new HashMap<>();

  void registerName(String name, ValueReader declaration, String hint) {
    ValueReader existing = declarationsByName.putIfAbsent(name, declaration);
    if (existing != null) {
      String fileName = existing.getErrors().getFileName();
      declaration.reportError(
          "duplicates the name `%s` from line %d%s; %s"
              .formatted(
                  name,
                  existing.getPosition().line(),
                  fileName.equals(declaration.getErrors().getFileName()) ? "" : " of " + fileName,
                  hint));
    }
  }
}
