package dev.weir.agent.isolation;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Passes log entries to {@link StderrWriter}. */
final class StderrLogger extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1;

  private final boolean debugEnabled;

  StderrLogger(String name, boolean debugEnabled) {
    this.name = name;
    this.debugEnabled = debugEnabled;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      String pattern,
      Object @Nullable [] arguments,
      @Nullable Throwable cause) {
    String message = MessageFormatter.basicArrayFormat(pattern, arguments);
    LogEvent event = new LogEvent(level, cause == null ? message : message + ": " + cause);
    event.addField("log.logger", name);
    if (cause != null) {
      event.addField("error.type", cause.getClass().getName());
      if (debugEnabled) {
        StringWriter stackTrace = new StringWriter();
        cause.printStackTrace(new PrintWriter(stackTrace));
        event.setStackTrace(stackTrace.toString().stripTrailing());
      }
    }
    StderrWriter.getInstance().writeEvent(event);
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  public boolean isTraceEnabled() {
    return false;
  }

  @Override
  public boolean isDebugEnabled() {
    return debugEnabled;
  }

  @Override
  public boolean isInfoEnabled() {
    return true;
  }

  @Override
  public boolean isWarnEnabled() {
    return true;
  }

  @Override
  public boolean isErrorEnabled() {
    return true;
  }
}
