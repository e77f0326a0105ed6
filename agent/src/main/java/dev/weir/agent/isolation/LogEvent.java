package dev.weir.agent.isolation;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** One entry of the log, before a {@link LogFormatter} formats it. Not thread-safe. */
public final class LogEvent {
  private final long timeMillis = System.currentTimeMillis();
  private final Level level;
  private final String message;
  private final Map<String, Object> fields = new LinkedHashMap<>();
  private boolean fieldsShownInText;
  private @Nullable String stackTrace;

  /** Creates an event that occurs now. */
  public LogEvent(Level level, String message) {
    this.level = level;
    this.message = message;
  }

  /**
   * Adds a field, unless {@code value} is null or empty.
   *
   * @param name an ECS field name, or one that starts with {@code weir.}
   * @param value a string or an integer
   */
  public LogEvent addField(String name, @Nullable Object value) {
    if (value != null && !value.equals("")) {
      fields.put(name, value);
    }
    return this;
  }

  /** Makes the text format list the fields, for a message that does not contain their values. */
  public LogEvent showFieldsInText() {
    fieldsShownInText = true;
    return this;
  }

  public Level getLevel() {
    return level;
  }

  public String getMessage() {
    return message;
  }

  void setStackTrace(String stackTrace) {
    this.stackTrace = stackTrace;
  }

  @Nullable String getStackTrace() {
    return stackTrace;
  }

  long getTimeMillis() {
    return timeMillis;
  }

  boolean areFieldsShownInText() {
    return fieldsShownInText;
  }

  Iterable<Map.Entry<String, Object>> getFields() {
    return fields.entrySet();
  }
}
