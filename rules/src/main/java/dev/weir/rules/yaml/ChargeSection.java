package dev.weir.rules.yaml;

import static dev.weir.rules.yaml.InvalidValueException.require;

import dev.weir.rules.model.Charge;
import dev.weir.rules.model.Charge.ResponseCondition;
import dev.weir.rules.model.RuleKind;
import dev.weir.rules.model.StatusCodeSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a limit's {@code charge}, whose items are statuses and conditions on the response. */
final class ChargeSection {
  private static final String EXAMPLE = "{status: 302, header:Location: \"*error*\"}";

  /** The result of {@link #parseKey} for {@code status}; no header has this name. */
  private static final String STATUS_KEY = "";

  private ChargeSection() {}

  /** Returns null if {@code value} is absent. */
  static @Nullable Charge read(ValueReader value, RuleScope scope) {
    if (!value.isPresent()) {
      return null;
    }
    List<ValueReader> statusItems = new ArrayList<>();
    List<ResponseCondition> conditions = new ArrayList<>();
    for (ValueReader item : value.validateNotEmpty().getItems()) {
      if (!item.isMapping()) {
        statusItems.add(item);
      } else {
        conditions.add(readCondition(value.isMapping() ? item : item.validateNotEmpty(), scope));
      }
    }
    if (!statusItems.isEmpty()) {
      conditions.add(0, new ResponseCondition(HttpSyntax.readStatusCodes(statusItems), Map.of()));
    }
    return new Charge(List.copyOf(conditions));
  }

  private static ResponseCondition readCondition(ValueReader map, RuleScope scope) {
    StatusCodeSet statuses = null;
    Map<String, List<String>> headers = new LinkedHashMap<>();
    for (ValueReader.MappingEntry entry : map.getEntries(EXAMPLE)) {
      String name = entry.key().parseScalar(text -> parseKey(text, scope));
      ValueReader values = entry.value().validateNotEmpty();
      if (STATUS_KEY.equals(name)) {
        statuses = HttpSyntax.readStatusCodes(values);
      } else if (name != null && headers.put(name, values.parseItems(text -> text)) != null) {
        entry.key().reportError("is a duplicate header; merge its values into one list");
      }
    }
    return new ResponseCondition(statuses, Collections.unmodifiableMap(headers));
  }

  /** Returns {@link #STATUS_KEY}, or a header's name in lower case. */
  private static String parseKey(String text, RuleScope scope) {
    if (text.equals("status")) {
      return STATUS_KEY;
    }
    String[] parts = text.split(":", 2);
    require(
        parts.length == 2 && KeywordParser.normalizeKeyword(parts[0]).equals("header"),
        "must be `status` or `header:NAME`, as in `" + EXAMPLE + "`");
    require(
        !scope.lacksCapability(RuleKind::hasResponseHeaders),
        "reads a response header, which only `inbound` and `outbound` calls have; use statuses");
    return HttpSyntax.parseToken(parts[1].strip()).toLowerCase(Locale.ROOT);
  }
}
