package dev.weir.agent.log;

import dev.weir.agent.isolation.LogEvent;
import dev.weir.rules.call.Refusal;
import dev.weir.rules.collection.Fingerprint;
import dev.weir.rules.engine.ActiveRule;
import dev.weir.rules.match.PathRedactor;
import dev.weir.rules.model.Rate;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleKind;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * Logs single refusals, at the rate of a token bucket. While it has permits, each refusal gets a
 * line. Otherwise one refusal of each key waits in a {@link FairQueue}, which receives new permits
 * first, and the key's other refusals are only counted. A caller never writes or formats a line.
 */
final class RefusalLog {
  static final int MAX_QUEUED_KEYS = 4_096;

  /** At a low rate the queue is shorter, so that its lines are at most this late. */
  private static final long MAX_BACKLOG_NANOS = TimeUnit.MINUTES.toNanos(5);

  private static final int MAX_BURST = 1_000;
  private static final int MAX_METHOD_LENGTH = 32;
  private static final int MAX_HOST_LENGTH = 255;

  private record Settings(double linesPerNano, int burst, PathRedactor redactor) {}

  private final Consumer<LogEvent> output;
  private final BooleanSupplier isOutputReady;
  private final FairQueue<LogEvent> backlog = new FairQueue<>();

  /** The events that have a permit. */
  private final Queue<LogEvent> permittedEvents = new ConcurrentLinkedQueue<>();

  private final AtomicInteger permitCount = new AtomicInteger();
  private final RefusalStats stats;
  private volatile Settings settings;

  /** The fraction of a permit that has accrued. Only {@link #writeDueLines} uses it. */
  private double accruedPermits;

  /** {@code isOutputReady} returns false while further lines would displace other log entries. */
  RefusalLog(
      Rate rate,
      List<Rule> rules,
      RefusalStats stats,
      Consumer<LogEvent> output,
      BooleanSupplier isOutputReady) {
    this.stats = stats;
    this.output = output;
    this.isOutputReady = isOutputReady;
    settings = createSettings(rate, rules);
    permitCount.set(settings.burst);
    resizeBacklog();
  }

  void applySettings(Rate rate, List<Rule> rules) {
    settings = createSettings(rate, rules);
    permitCount.accumulateAndGet(settings.burst, Math::min);
    resizeBacklog();
  }

  /**
   * Any thread may call this.
   *
   * @param span the request's span, whose trace id is logged if it has one
   */
  void recordRefusal(
      ActiveRule rule,
      Refusal refusal,
      String key,
      boolean shadow,
      CallSnapshot call,
      @Nullable RequestSpan span) {
    if (permitCount.get() > 0 && permitCount.getAndUpdate(count -> Math.max(0, count - 1)) > 0) {
      permittedEvents.add(createEvent(rule, refusal, key, shadow, call, span));
      return;
    }
    String ruleName = rule.getRule().name();
    long fingerprint = Fingerprint.of(key) + hashCause(ruleName, refusal, shadow);
    if (!backlog.tryAddRepeat(fingerprint)
        && !(backlog.hasCapacity(ruleName)
            && backlog.tryAdd(
                ruleName, fingerprint, createEvent(rule, refusal, key, shadow, call, span)))) {
      stats.recordUnlogged();
    }
  }

  /** Adds the permits of {@code elapsedNanos}, and writes lines. One thread calls this. */
  void writeDueLines(long elapsedNanos) {
    Settings current = settings;
    accruedPermits =
        Math.min(accruedPermits + elapsedNanos * current.linesPerNano, current.burst + 1);
    writePermittedLines();
    while (accruedPermits >= 1 && tryWriteBacklogLine()) {
      accruedPermits--;
    }
    // While the output is blocked, callers get no permits, which bounds permittedEvents.
    if (isOutputReady.getAsBoolean()) {
      int surplus = (int) accruedPermits;
      accruedPermits -= surplus;
      permitCount.updateAndGet(count -> Math.min(count + surplus, current.burst));
    }
  }

  /** Writes queued lines regardless of the rate. Returns true if the output stopped it. */
  boolean flushLines() {
    writePermittedLines();
    for (int i = 0; i < 2 * MAX_QUEUED_KEYS; i++) {
      if (!tryWriteBacklogLine()) {
        break;
      }
    }
    return !isOutputReady.getAsBoolean();
  }

  private void writePermittedLines() {
    while (!permittedEvents.isEmpty() && isOutputReady.getAsBoolean()) {
      output.accept(permittedEvents.remove());
    }
  }

  private boolean tryWriteBacklogLine() {
    FairQueue.Entry<LogEvent> entry = isOutputReady.getAsBoolean() ? backlog.poll() : null;
    if (entry != null) {
      output.accept(entry.item().addField("weir.count", 1 + entry.repeatCount().sum()));
    }
    return entry != null;
  }

  /** The event holds no raw key or path, so a queued one has a bounded size and no secret. */
  private LogEvent createEvent(
      ActiveRule activeRule,
      Refusal refusal,
      String key,
      boolean shadow,
      CallSnapshot call,
      @Nullable RequestSpan span) {
    Rule rule = activeRule.getRule();
    String verb = shadow ? " would have refused" : " refused";
    String path = call.path();
    if (path != null && rule.kind() != RuleKind.JDBC) {
      path = settings.redactor.redactForLog(path, rule);
    }
    return new LogEvent(Level.INFO, "Rule " + rule.name() + verb + " a call")
        .showFieldsInText()
        .addField("event.action", shadow ? "shadow_refused" : "refused")
        .addField("event.reason", refusal.reason().getLabel())
        .addField("rule.name", rule.name())
        .addField("weir.limit", refusal.limitName())
        .addField("weir.key", rule.key().isEmpty() ? null : activeRule.formatKey(key))
        .addField("http.request.method", truncate(call.httpMethod(), MAX_METHOD_LENGTH))
        .addField("url.domain", truncate(call.host(), MAX_HOST_LENGTH))
        .addField("url.path", path)
        .addField("trace.id", span == null ? call.parseTraceId() : span.getTraceId())
        .addField("weir.count", 1);
  }

  private static long hashCause(String ruleName, Refusal refusal, boolean shadow) {
    long hash = 31L * ruleName.hashCode() + refusal.reason().hashCode();
    return (hash << Integer.SIZE) + 2L * refusal.limitName().hashCode() + (shadow ? 1 : 0);
  }

  private void resizeBacklog() {
    backlog.setCapacity(
        (int) Math.min(MAX_QUEUED_KEYS, Math.ceil(settings.linesPerNano * MAX_BACKLOG_NANOS)));
  }

  private static Settings createSettings(Rate rate, List<Rule> rules) {
    return new Settings(
        (double) rate.count() / rate.period().toNanos(),
        (int) Math.min(rate.count(), MAX_BURST),
        new PathRedactor(rules));
  }

  private static @Nullable String truncate(@Nullable String text, int maxLength) {
    return text == null ? null : text.substring(0, Math.min(text.length(), maxLength));
  }
}
