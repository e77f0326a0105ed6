package dev.weir.agent.reload;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

/**
 * The result of the last attempt to load the rules file, and the totals since start-up.
 *
 * @param attemptedAt the time of that attempt, which is at start-up or after a change
 * @param errors the errors of that attempt; empty if it succeeded
 * @param appliedAt when the active rules were applied
 * @param sha256 the SHA-256 of the active file followed by the files that it includes
 * @param includedFiles the files that the active file includes, directly or not
 * @param reloadCount the number of successful reloads
 * @param failureCount the number of failed reloads
 */
public record ReloadStatus(
    Instant attemptedAt,
    List<String> errors,
    Instant appliedAt,
    String sha256,
    List<Path> includedFiles,
    long reloadCount,
    long failureCount) {

  /** Returns whether the last attempt succeeded, so that the active rules match the file. */
  public boolean isSuccessful() {
    return errors.isEmpty();
  }
}
