package dev.weir.rules.yaml;

import dev.weir.rules.model.RuleKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The valid keys of each mapping in a rules file. */
enum SectionKeys {
  RULE(
      "in a rule",
      "{name: api, inbound: /api/**, limit: 100/s}",
      "name "
          + String.join(" ", listRuleKindKeys())
          + " when unless key limit concurrency breaker timeout retry fallback show-keys mode"),
  FILE(
      "at the top level",
      "rules: []",
      "rules mode include lookups redis trusted-proxies client-ip-header ipv6-prefix cors-origins headers max-keys log admin"),
  LIMIT(
      "under `limit`",
      "{rate: 100/s}",
      "rate algorithm burst wait queue time-zone overrides-by overrides cost charge ban shared namespace"),
  OVERRIDE("in an entry of `overrides`", "{rate: 1000/s, until: 2027-02-01T00:00Z}", "rate until"),
  CONCURRENCY(
      "under `concurrency`", "{max: 20, wait: 100ms}", "max wait high-priority low-priority"),
  BREAKER(
      "under `breaker`",
      "{failure-rate: 50%}",
      "failure-rate min-calls window consecutive-failures failure-statuses ignore-exceptions"
          + " slow-call open-for probes obey-retry-after shared key state"),
  FALLBACK("under `fallback`", "{status: 200}", "for status headers body method value"),
  REDIS(
      "under `redis`",
      "{url: 'redis://localhost', namespace: shop}",
      "url namespace username password ca-file cert-file key-file timeout on-failure"),
  LOG("under `log`", "{format: json}", "format refusals"),
  LOOKUP("in a lookup", "{file: plans.csv, by: user}", "file by key-column value-column"),
  ADMIN("under `admin`", "{port: 9464}", "port host token"),
  TIMEOUT("under `timeout`", "{headers: 2s}", "headers idle total"),
  RETRY("under `retry`", "{attempts: 3}", "attempts statuses methods");

  private final String location;
  private final String example;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> keys;

  SectionKeys(String location, String example, String keys) {
    this.location = location;
    this.example = example;
    this.keys = List.of(keys.split(" "));
  }

  /** Returns the YAML key of each {@link RuleKind}. */
  static List<String> listRuleKindKeys() {
    List<String> keys = new ArrayList<>();
    for (RuleKind kind : RuleKind.values()) {
      keys.add(kind.getYamlKey());
    }
    return keys;
  }

  static boolean isKnownKey(String text) {
    return findSectionForKey(text) != null;
  }

  static @Nullable SectionKeys findSectionForKey(String key) {
    for (SectionKeys section : values()) {
      if (section.keys.contains(key)) {
        return section;
      }
    }
    return null;
  }

  boolean allowsKey(String key) {
    return keys.contains(key) || (this == FILE && key.startsWith("x-"));
  }

  String getLocation() {
    return location;
  }

  String getExample() {
    return example;
  }

  List<String> getKeys() {
    return keys;
  }
}
