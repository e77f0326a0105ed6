package dev.weir.rules.model;

import org.jspecify.annotations.Nullable;

/**
 * Settings of Weir's own log.
 *
 * @param refusalRate the maximum rate of lines for single refusals; null to log only summaries
 */
public record LogSettings(Format format, @Nullable Rate refusalRate) {
  public static final LogSettings DEFAULT = new LogSettings(Format.TEXT, null);

  /** The syntax of a log line. */
  public enum Format {
    TEXT,
    JSON
  }
}
