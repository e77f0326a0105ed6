package dev.weir.agent.runtime;

import dev.weir.agent.coverage.CoverageMonitor;
import dev.weir.agent.hook.library.HookModules;
import dev.weir.agent.isolation.StderrWriter;
import dev.weir.agent.log.EventLog;
import dev.weir.agent.method.MethodWeaver;
import dev.weir.agent.reload.RulesWatcher;
import dev.weir.agent.weave.ByteBuddyWarmup;
import dev.weir.agent.weave.Weaver;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.Rule;
import dev.weir.rules.model.RuleFile;
import dev.weir.rules.time.Clock;
import dev.weir.rules.time.SystemClock;
import dev.weir.rules.util.DaemonThreads;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the agent's components, and applies each version of the rules to them. */
public final class Agent {
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

  private final Clock clock = new SystemClock();
  private final Engine engine = new Engine(clock);
  private final EventLog eventLog = EventLog.start(engine);
  private final RulesApplier rulesApplier = new RulesApplier(engine, clock);

  private Agent() {}

  /**
   * Starts the agent, unless it is already running. The launcher calls this by reflection.
   *
   * @param agentOption the text after {@code =} in {@code -javaagent}: the path of the rules file
   * @return unless it is {@code STARTED}, no thread is left running
   */
  public static StartResult start(@Nullable String agentOption, Instrumentation instrumentation)
      throws ReflectiveOperationException {
    Path rulesFile = resolveRulesFile(agentOption);
    if (Weaver.isInstalled()) {
      LOG.warn(
          "Weir is already running in this JVM and keeps its rules file; {} is not read",
          rulesFile);
      StderrWriter.getInstance().close();
      return StartResult.ALREADY_RUNNING;
    }
    DaemonThreads.setExceptionHandler(Agent::logUncaughtException);
    ByteBuddyWarmup warmup = new ByteBuddyWarmup();
    boolean continuesOnInvalidRules = readContinuesOnInvalidRules();
    RulesWatcher watcher = RulesWatcher.open(rulesFile);
    if (!watcher.getErrors().isEmpty()) {
      StderrWriter.getInstance()
          .writeLine(String.join(System.lineSeparator(), watcher.getErrors()));
      if (!continuesOnInvalidRules) {
        LOG.error("Weir did not start: fix the errors in {}", rulesFile.toAbsolutePath());
        StderrWriter.getInstance().close();
        warmup.awaitCompletion();
        return StartResult.BAD_RULES;
      }
    }
    // Only after validation, because the constructor starts the clock's thread.
    new Agent().startComponents(rulesFile, watcher, warmup, instrumentation);
    StderrWriter.getInstance().flush();
    return StartResult.STARTED;
  }

  /** Returns the version in the jar's manifest, or {@code dev} if there is none. */
  public static String getVersion() {
    return Objects.requireNonNullElse(Agent.class.getPackage().getImplementationVersion(), "dev");
  }

  private void startComponents(
      Path rulesFile, RulesWatcher watcher, ByteBuddyWarmup warmup, Instrumentation instrumentation)
      throws ReflectiveOperationException {
    eventLog.applySettings(watcher.getActiveRules());
    rulesApplier.applyRules(watcher.getActiveRules());
    logStart(rulesFile, watcher);
    Weaver weaver = Weaver.install(instrumentation, engine, warmup, HookModules.createAll());
    MethodWeaver methodWeaver = new MethodWeaver(weaver, instrumentation);
    methodWeaver.applyRules(engine.getRuleFile());
    CoverageMonitor coverageMonitor =
        new CoverageMonitor(engine, weaver, instrumentation, HookModules.createServers());
    eventLog.addTickListener(coverageMonitor);
    AdminLifecycle adminLifecycle =
        new AdminLifecycle(
            rulesFile,
            engine,
            clock,
            eventLog.getRefusalStats(),
            watcher,
            rulesApplier,
            weaver,
            coverageMonitor);
    adminLifecycle.applySettings(engine.getRuleFile().admin());
    watcher.start(newRules -> onReload(newRules, methodWeaver, adminLifecycle));
  }

  private void logStart(Path rulesFile, RulesWatcher watcher) {
    if (!watcher.getErrors().isEmpty()) {
      LOG.error(
          "Weir {} has no valid rules, so the application runs unguarded until the errors in {} are fixed",
          getVersion(),
          rulesFile.toAbsolutePath());
      return;
    }
    int ruleCount = engine.getRuleFile().rules().size();
    LOG.info(
        "Weir {} loaded {}: {} {}, limits kept {}",
        getVersion(),
        rulesFile.toAbsolutePath(),
        ruleCount,
        ruleCount == 1 ? "rule" : "rules",
        rulesApplier.describeLimitStore());
    Rule.Mode mode = engine.getRuleFile().mode();
    if (mode != Rule.Mode.ENFORCE) {
      LOG.warn(
          "The top-level mode is {}, so no rule is enforced",
          mode == Rule.Mode.OFF ? "off" : "shadow");
    }
  }

  private void onReload(
      RuleFile newRules, MethodWeaver methodWeaver, AdminLifecycle adminLifecycle) {
    eventLog.applySettings(newRules);
    rulesApplier.applyRules(newRules).forEach(LOG::info);
    methodWeaver.applyRules(newRules);
    adminLifecycle.applySettings(newRules.admin());
  }

  private static void logUncaughtException(Thread thread, Throwable error) {
    LOG.error("Uncaught exception in thread {}", thread.getName(), error);
  }

  private static Path resolveRulesFile(@Nullable String agentOption) {
    String path =
        agentOption == null || agentOption.isEmpty() ? System.getenv("WEIR_RULES") : agentOption;
    return Path.of(path == null || path.isEmpty() ? "rules.yaml" : path);
  }

  private static boolean readContinuesOnInvalidRules() {
    String action = Objects.requireNonNullElse(System.getenv("WEIR_ON_INVALID_RULES"), "").strip();
    boolean continues = action.equalsIgnoreCase("continue");
    if (!continues && !action.isEmpty() && !action.equalsIgnoreCase("exit")) {
      LOG.warn("WEIR_ON_INVALID_RULES must be `exit` or `continue`; using `exit`");
    }
    return continues;
  }
}
