package dev.weir.rules.match;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.Source;
import dev.weir.rules.net.CidrRange;
import dev.weir.rules.net.HostNames;
import dev.weir.rules.net.IpAddress;
import dev.weir.rules.util.ValueDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tests whether a source has one of the values that {@code when} or {@code unless} lists. */
final class ValueMatcher {
  private final Rule rule;
  private final Source source;
  private final Source origin;
  private final List<String> configuredValues;
  private final SourceReader reader;
  private final ClientIpResolver clientIpResolver;
  private final boolean allValuesRequired;
  private final CidrRange[] ranges;
  private final Set<String> literals = new HashSet<>();
  private final List<Glob> globs = new ArrayList<>();
  private final List<PathTemplate> paths = new ArrayList<>();

  /** Null if no value is written as a digest. */
  private final @Nullable DigestMap<Boolean> digests;

  /**
   * Creates a matcher.
   *
   * @param allValuesRequired true if a call with several values matches only if all are listed;
   *     false if one suffices
   */
  ValueMatcher(
      Source source,
      List<String> configuredValues,
      boolean allValuesRequired,
      Rule rule,
      ClientIpResolver clientIpResolver) {
    this.rule = rule;
    origin = source.getOrigin();
    // A client cannot add an item to a claim, so one item always suffices.
    this.allValuesRequired = allValuesRequired && origin.kind() != Source.Kind.CLAIM;
    this.source = source;
    this.configuredValues = configuredValues;
    this.clientIpResolver = clientIpResolver;
    reader = new SourceReader(source, rule, clientIpResolver);
    ranges =
        CidrRange.parseAllValid(source.kind() == Source.Kind.IP ? configuredValues : List.of());
    Map<ValueDigest, Boolean> listedDigests = new HashMap<>();
    for (String value : configuredValues) {
      ValueDigest digest = ValueDigest.parse(value);
      if (digest == null) {
        addValue(value);
      } else {
        listedDigests.put(digest, true);
      }
    }
    digests = listedDigests.isEmpty() ? null : new DigestMap<>(listedDigests);
  }

  private void addValue(String value) {
    switch (source.kind()) {
      case HOST -> addLiteralOrGlob(HostNames.canonicalize(value));
      case HTTP_METHOD -> addHttpMethod(value.toUpperCase(Locale.ROOT));
      case PATH -> addPath(value);
      default -> addLiteralOrGlob(value);
    }
  }

  private void addHttpMethod(String method) {
    addLiteralOrGlob(method);
    if (method.equals("GET")) {
      addLiteralOrGlob("HEAD");
    }
  }

  private void addPath(String value) {
    if (value.startsWith("/")) {
      paths.add(new PathTemplate(value));
    } else {
      addLiteralOrGlob(value);
    }
  }

  private void addLiteralOrGlob(String value) {
    if (value.contains("*")) {
      globs.add(Glob.of(value));
      String canonicalGlob = reader.getCanonicalForm().canonicalizeGlob(value);
      if (!canonicalGlob.equals(value)) {
        globs.add(Glob.of(canonicalGlob));
      }
    } else {
      literals.add(reader.getCanonicalForm().canonicalize(value));
    }
  }

  boolean matches(Call call) {
    IpAddress address =
        source.kind() == Source.Kind.IP ? clientIpResolver.resolveAddress(call) : null;
    if (address != null) {
      IpAddress embedded = address.findEmbeddedIpv4();
      return matchesAddress(address)
          || (embedded != null && matchesAddress(embedded))
          || (digests != null && matchesDigest(reader.readOnlyValue(call)));
    }
    String value = reader.readOnlyValue(call);
    return value != null
        && (SourceReader.isRepeated(value) ? matchesRepeatedValues(call) : matchesValue(value))
        && !(allValuesRequired && hasOnlyAliasParameter(call));
  }

  /**
   * Only some frameworks accept an alias such as {@code id[]}; for the others the call has no
   * value.
   */
  private boolean hasOnlyAliasParameter(Call call) {
    return origin.kind() == Source.Kind.QUERY
        && !QueryAndCookieParser.hasExactQueryParameter(call.getQuery(), origin.name());
  }

  boolean requiresAuthentication() {
    return origin.requiresAuthentication();
  }

  private boolean matchesAddress(IpAddress address) {
    return CidrRange.anyContains(ranges, address.high(), address.low())
        || (!globs.isEmpty() && matchesGlob(address.toString()));
  }

  private boolean matchesRepeatedValues(Call call) {
    for (String value : reader.readValues(call)) {
      if (matchesValue(value) != allValuesRequired) {
        return !allValuesRequired;
      }
    }
    return allValuesRequired;
  }

  private boolean matchesValue(String value) {
    if (value.isEmpty() && source.kind() == Source.Kind.LOOKUP) {
      return false;
    }
    if (origin.isInBody() && (value.isEmpty() || value.equals(RequestBody.UNKNOWN_VALUE))) {
      return !allValuesRequired && !value.isEmpty();
    }
    for (int i = 0; i < paths.size(); i++) {
      if (paths.get(i).matches(value)) {
        return true;
      }
    }
    if (matchesGlob(value) || matchesDigest(value)) {
      return true;
    }
    if (literals.isEmpty() && globs.isEmpty()) {
      return false;
    }
    String canonical = reader.getCanonicalForm().canonicalize(value);
    return literals.contains(canonical) || (!canonical.equals(value) && matchesGlob(canonical));
  }

  private boolean matchesDigest(@Nullable String value) {
    return digests != null
        && value != null
        && digests.find(reader.getCanonicalForm().canonicalize(value), value) != null;
  }

  private boolean matchesGlob(String value) {
    for (int i = 0; i < globs.size(); i++) {
      if (globs.get(i).matches(value)) {
        return true;
      }
    }
    return false;
  }

  /** Describes the result of {@link #matches}, omitting values that may be secrets. */
  String describeResult(Call call) {
    if (reader.readOnlyValue(call) == null) {
      return "the call has no " + source;
    }
    String verb = matches(call) ? " is " : " is not ";
    return source
        + verb
        + (LogSanitizer.isConditionMasked(rule, source)
            ? "a listed value"
            : String.join(" or ", configuredValues));
  }
}
