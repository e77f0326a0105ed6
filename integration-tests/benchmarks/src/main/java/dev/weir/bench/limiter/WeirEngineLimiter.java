package dev.weir.bench.limiter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.agent.redis.RedisStores;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.CallOutcome;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.engine.SharedStores;
import dev.weir.rules.model.DecisionStage;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.SystemClock;
import dev.weir.rules.yaml.InvalidRulesException;
import dev.weir.rules.yaml.RulesReader;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Calls Weir through {@link Engine#admit}, so the measured time includes matching, key extraction
 * and the counters.
 */
public final class WeirEngineLimiter implements LimiterUnderTest {
  private static final Pattern RULE_COUNT = Pattern.compile("(\\d+) rules");

  private final SystemClock clock = new SystemClock();
  private final Engine engine = new Engine(clock);
  private final @Nullable RedisStores redis;

  WeirEngineLimiter(String variant, WorkloadParameters workload) {
    RuleFile file = parseRules(formatRulesFile(variant, workload));
    redis = file.redis() == null ? null : new RedisStores(file.redis(), clock);
    engine.loadRules(file, redis == null ? SharedStores.NONE : redis.createSharedStores(file));
  }

  /**
   * Returns the rules file for {@code variant}, which names an algorithm, additional guards or a
   * rule count.
   */
  public static String formatRulesFile(String variant, WorkloadParameters workload) {
    StringBuilder yaml = new StringBuilder();
    if (workload.redisUrl().isEmpty()) {
      yaml.append("max-keys: 4000000\n");
    } else {
      yaml.append(
          "redis: {url: '%s', namespace: %s, timeout: 5s}\n"
              .formatted(
                  workload.redisUrl(), variant.toLowerCase(Locale.ROOT).replaceAll("\\W+", "-")));
    }
    yaml.append("rules:\n- {name: api, inbound: /api/orders/**, ")
        .append(workload.keyed() ? "key: header:X-Api-Key, " : "")
        .append(formatGuards(variant, workload))
        .append("}\n");
    Matcher count = RULE_COUNT.matcher(variant);
    IntStream.range(1, count.find() ? Integer.parseInt(count.group(1)) : 1)
        .forEach(i ->
            yaml.append(
                "- {name: r%d, inbound: '%s', limit: 10/s}\n"
                    .formatted(
                        i, (i % 2 == 0 ? "/api/things%d/**" : "/api/{id}/parts%d").formatted(i))));
    return yaml.toString();
  }

  private static String formatGuards(String variant, WorkloadParameters workload) {
    String rate = "rate: " + workload.permitCount() + "/" + workload.period().toSeconds() + "s";
    return switch (variant.replaceFirst("Weir ?", "")) {
      case "leaky-bucket" -> "limit: {" + rate + ", algorithm: leaky-bucket, queue: 100000}";
      case "fixed-window" -> "limit: {" + rate + ", algorithm: fixed-window}";
      // A sliding log holds at most 100,000 entries, so a higher rate needs a shorter period.
      case "sliding-log" ->
          "limit: {rate: "
              + (workload.permitCount() > 100_000 ? "100000/1ms" : workload.permitCount() + "/s")
              + ", algorithm: sliding-log}";
      case "+ daily quota" -> "limit: [{" + rate + "}, 10000/day]";
      case "not shared" -> "limit: {" + rate + ", shared: false}";
      case "charge" -> "limit: {" + rate + ", charge: 401}";
      case "+ breaker" -> "limit: {" + rate + "}, breaker: true";
      case "breaker" -> "breaker: true";
      case "concurrency" -> "concurrency: 1000";
      case "adaptive" -> "concurrency: adaptive";
      case "shadow" -> "limit: {" + rate + "}, mode: shadow";
      case "month" -> "limit: {rate: 999_999_999_999/month, time-zone: Europe/Berlin}";
      case "overrides-by" ->
          "limit: {rate: 1/s, overrides-by: http-method, overrides: {GET: {" + rate + "}}}";
      default -> "limit: {" + rate + "}";
    };
  }

  public static RuleFile parseRules(String yaml) {
    try {
      return RulesReader.parse("rules.yaml", yaml.getBytes(UTF_8), name -> null);
    } catch (InvalidRulesException e) {
      throw new IllegalArgumentException(e.getErrors().toString(), e);
    }
  }

  @Override
  public Predicate<String> newAdmissionPredicate() {
    return new EngineCaller();
  }

  @Override
  public void close() {
    if (redis != null) {
      redis.close();
    }
    clock.close();
  }

  private final class EngineCaller implements Call, Predicate<String> {
    private String key = "";

    @Override
    public boolean test(String nextKey) {
      key = nextKey;
      Admission admission = engine.admit(DecisionStage.REQUEST, this);
      if (admission.getRefusal() != null) {
        return false;
      }
      if (admission.isOutcomeRequired()) {
        admission.complete(CallOutcome.responded(200, null));
      }
      return true;
    }

    @Override
    public String getHttpMethod() {
      return "GET";
    }

    @Override
    public String getPath() {
      return "/api/orders/42";
    }

    @Override
    public String getHeader(String name) {
      return key;
    }
  }
}
