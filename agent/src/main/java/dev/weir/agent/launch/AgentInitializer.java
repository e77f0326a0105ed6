package dev.weir.agent.launch;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.security.AllPermission;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Decides whether Weir should start in this JVM, and starts it in an {@link AgentClassLoader}. */
final class AgentInitializer {
  private static final String AGENT_CLASS_NAME = "dev.weir.agent.runtime.Agent";
  private static final String ATTACH_HANDLER_CLASS_NAME = "dev.weir.agent.runtime.AttachHandler";
  private static final String CLI_CLASS_NAME = "dev.weir.agent.cli.Cli";
  private static final int FIRST_JAVA_WITHOUT_SECURITY_MANAGER = 24;
  private static final long JOIN_TIMEOUT_MILLIS = 2_000;

  private AgentInitializer() {}

  static void onPremain(@Nullable String agentOption, Instrumentation instrumentation) {
    if (checkPermissions()
        && !isJdkTool()
        && !isWeirCommand()
        && checkEnabled()
        && !startAgent(AGENT_CLASS_NAME, agentOption, instrumentation)) {
      System.exit(1);
    }
  }

  static void onAttach(@Nullable String agentOption, Instrumentation instrumentation) {
    if (checkPermissions()) {
      startAgent(ATTACH_HANDLER_CLASS_NAME, agentOption, instrumentation);
    }
  }

  static int runCommand(String[] args) throws IOException, ReflectiveOperationException {
    ClassLoader loader = new AgentClassLoader(new AgentJar(locateAgentJar()));
    Thread.currentThread().setContextClassLoader(loader);
    return (int)
        loader
            .loadClass(CLI_CLASS_NAME)
            .getMethod("run", String[].class)
            .invoke(null, (Object) args);
  }

  /**
   * Starts the agent, and returns false only if the rules file is invalid. An agent error must not
   * stop the application, so it is printed and the result is true.
   */
  private static boolean startAgent(
      String entryClassName, @Nullable String agentOption, Instrumentation instrumentation) {
    Thread thread = Thread.currentThread();
    ClassLoader applicationLoader = thread.getContextClassLoader();
    try {
      AgentJar jar = new AgentJar(locateAgentJar());
      Thread backupThread = startDaemonThread("weir-backup", jar::createBackup);
      ClassLoader loader = new AgentClassLoader(jar);
      thread.setContextClassLoader(loader);
      String result =
          String.valueOf(
              loader
                  .loadClass(entryClassName)
                  .getMethod("start", String.class, Instrumentation.class)
                  .invoke(null, agentOption, instrumentation));
      joinThread(backupThread);
      if (!result.equals("STARTED")) {
        jar.discardBackup();
      }
      return !result.equals("BAD_RULES");
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      StringWriter stackTrace = new StringWriter();
      (e instanceof InvocationTargetException wrapper ? wrapper.getTargetException() : e)
          .printStackTrace(new PrintWriter(stackTrace));
      printError(
          "Weir could not start, so the application runs unguarded: "
              + stackTrace.toString().stripTrailing());
      return true;
    } finally {
      thread.setContextClassLoader(applicationLoader);
    }
  }

  /** Returns false, and prints an error, if a security manager denies Weir any permission. */
  @SuppressWarnings("removal")
  private static boolean checkPermissions() {
    SecurityManager manager =
        Runtime.version().feature() < FIRST_JAVA_WITHOUT_SECURITY_MANAGER
            ? System.getSecurityManager()
            : null;
    try {
      if (manager != null) {
        manager.checkPermission(new AllPermission());
      }
      return true;
    } catch (SecurityException e) {
      printError(
          "Weir cannot run under this SecurityManager's policy, so the application runs unguarded");
      return false;
    }
  }

  /** Returns false, and says so, if {@code WEIR_ENABLED} turns the agent off. */
  private static boolean checkEnabled() {
    String value = System.getenv("WEIR_ENABLED");
    switch (value == null ? "" : value.strip().toLowerCase(Locale.ROOT)) {
      case "false", "no", "off", "0" -> {
        printError("Weir is turned off by WEIR_ENABLED, so the application runs unguarded");
        return false;
      }
      case "true", "yes", "on", "1", "" -> {}
      default -> printError("WEIR_ENABLED must be `true` or `false`; using `true`");
    }
    return true;
  }

  /**
   * JAVA_TOOL_OPTIONS also applies to tools such as jcmd and keytool. The source-file launcher is
   * excluded, because it runs an application.
   */
  private static boolean isJdkTool() {
    String mainModule = System.getProperty("jdk.module.main", "");
    String mainClass = System.getProperty("jdk.module.main.class", "");
    return (mainModule.startsWith("jdk.") || mainModule.startsWith("java."))
        && !mainClass.startsWith("com.sun.tools.javac.launcher.");
  }

  private static boolean isWeirCommand() {
    try {
      File classPath = new File(System.getProperty("java.class.path", ""));
      return classPath.isFile()
          && classPath.getCanonicalFile().equals(locateAgentJar().getCanonicalFile());
    } catch (IOException e) {
      return false;
    }
  }

  /** Prints on another thread, so that a blocked stderr does not stop the application's start. */
  private static void printError(String message) {
    Runnable printTask = () -> System.err.println(message);
    try {
      joinThread(startDaemonThread("weir-stderr", printTask));
    } catch (SecurityException e) {
      printTask.run(); // The policy forbids new threads in the attach listener's thread group.
    }
  }

  private static Thread startDaemonThread(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Waits for {@code thread} to end, for {@link #JOIN_TIMEOUT_MILLIS} at most. */
  private static void joinThread(Thread thread) {
    try {
      thread.join(JOIN_TIMEOUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static File locateAgentJar() throws IOException {
    try {
      return new File(
          AgentInitializer.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }
}
