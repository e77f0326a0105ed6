package dev.weir.agent.cli.replay;

import dev.weir.agent.cli.replay.ReplayReport.SkippedLines;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Merges the requests of several logs into timestamp order. It always reads from the log whose last
 * timestamp is earliest. A server writes a line only when its request ends, so even one log is not
 * sorted, and requests pass through a sort buffer of fixed size.
 */
final class LogMerger {
  private static final long MAX_BUFFER_BYTES = 12 << 20;

  /** A log and the timestamp of the last request read from it. */
  private record LogCursor(LogLineReader log, int logIndex, long lastTimeMicros) {}

  /** Counts the lines that are skipped for one reason. */
  private static final class SkippedLineCounter {
    private long lineCount;
    private @Nullable String firstPosition;

    void recordCurrentLine(LogLineReader log) {
      if (lineCount++ == 0) {
        firstPosition = log.formatPosition();
      }
    }

    SkippedLines toReport() {
      return new SkippedLines(lineCount, firstPosition);
    }
  }

  private final Queue<LogCursor> cursors =
      new PriorityQueue<>(
          Comparator.comparingLong(LogCursor::lastTimeMicros)
              .thenComparingInt(LogCursor::logIndex));
  private final TreeMap<Long, Queue<LoggedRequest>> requestsByTime = new TreeMap<>();
  private final LogLineParser parser;
  private final Set<String> loggedSources = new HashSet<>();
  private final Map<String, SkippedLineCounter> unreadableLinesByCause = new LinkedHashMap<>();
  private final SkippedLineCounter unreadableLines = new SkippedLineCounter();
  private final SkippedLineCounter lateLines = new SkippedLineCounter();
  private long bufferedBytes;

  /** The timestamp of the last request returned; 0 before the first. */
  private long lastReturnedMicros;

  LogMerger(List<LogLineReader> logs, LogLineParser parser) {
    this.parser = parser;
    for (LogLineReader log : logs) {
      cursors.add(new LogCursor(log, cursors.size(), 0));
    }
  }

  /** Returns the next request in timestamp order, or null at the end of all logs. */
  @Nullable LoggedRequest readRequest() throws IOException {
    while (bufferedBytes < MAX_BUFFER_BYTES && !cursors.isEmpty()) {
      readLine(cursors.remove());
    }
    return requestsByTime.isEmpty() ? null : removeEarliestRequest();
  }

  /** Returns the sources that have a field in any line read before the first request returned. */
  Set<String> getLoggedSources() {
    return Set.copyOf(loggedSources);
  }

  Map<String, SkippedLines> getUnreadableLinesByCause() {
    Map<String, SkippedLines> linesByCause = new LinkedHashMap<>();
    unreadableLinesByCause.forEach((cause, lines) -> linesByCause.put(cause, lines.toReport()));
    return linesByCause;
  }

  SkippedLines getUnreadableLines() {
    return unreadableLines.toReport();
  }

  /** Returns the lines that were older than a request that had already been returned. */
  SkippedLines getLateLines() {
    return lateLines.toReport();
  }

  private LoggedRequest removeEarliestRequest() {
    Queue<LoggedRequest> earliestRequests = requestsByTime.firstEntry().getValue();
    LoggedRequest request = earliestRequests.remove();
    if (earliestRequests.isEmpty()) {
      requestsByTime.pollFirstEntry();
    }
    lastReturnedMicros = request.getTimeMicros();
    bufferedBytes -= request.estimateHeapBytes();
    return request;
  }

  /** Reads one line, and puts the log back in the queue unless it has ended. */
  private void readLine(LogCursor cursor) throws IOException {
    LogLineReader log = cursor.log();
    String line = log.readLine();
    if (line == null) {
      return;
    }
    try {
      LoggedRequest request = parser.parseLine(line.strip());
      bufferRequest(request, log);
      cursors.add(new LogCursor(log, cursor.logIndex(), request.getTimeMicros()));
    } catch (UnreadableLineException e) {
      if (!line.isBlank()) {
        unreadableLines.recordCurrentLine(log);
        unreadableLinesByCause
            .computeIfAbsent(e.getMessage(), cause -> new SkippedLineCounter())
            .recordCurrentLine(log);
      }
      cursors.add(cursor);
    }
  }

  private void bufferRequest(LoggedRequest request, LogLineReader log) {
    if (request.getTimeMicros() < lastReturnedMicros) {
      lateLines.recordCurrentLine(log);
      return;
    }
    if (lastReturnedMicros == 0) {
      request.addLoggedSources(loggedSources);
    }
    requestsByTime
        .computeIfAbsent(request.getTimeMicros(), timeMicros -> new ArrayDeque<>(1))
        .add(request);
    bufferedBytes += request.estimateHeapBytes();
  }
}
