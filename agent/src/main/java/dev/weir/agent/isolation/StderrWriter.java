package dev.weir.agent.isolation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.weir.rules.util.DaemonThreads;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.slf4j.event.Level;

/**
 * Writes log entries to stderr on a dedicated thread, from a bounded queue. An entry that does not
 * fit is dropped and counted.
 *
 * <p>It writes to the file descriptor and not to {@code System.err}. A server may redirect that
 * stream to its own logging, and a write that blocks would hold the stream's lock, which the
 * shutdown hook of {@code java.util.logging} needs.
 */
public final class StderrWriter {
  private static final int MAX_QUEUED_BYTES = 256 * 1024;
  private static final long FLUSH_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final StderrWriter INSTANCE = new StderrWriter();

  private final OutputStream output = new FileOutputStream(FileDescriptor.err);
  private final Charset charset = getStderrCharset();
  private final Thread writerThread = DaemonThreads.newThread("weir-stderr", this::runWriterLoop);
  private final Thread shutdownHook = DaemonThreads.newThread("weir-stderr-exit", this::onExit);

  /** The head stays in the queue until it has been written. */
  @GuardedBy("this")
  private final Queue<byte[]> entries = new ArrayDeque<>();

  @GuardedBy("this")
  private int queuedBytes;

  @GuardedBy("this")
  private long droppedCount;

  @GuardedBy("this")
  private long reportedDroppedCount;

  /** When the write of the queue's head began. */
  @GuardedBy("this")
  private long writeStartNanos;

  /** The total time for which threads may still wait for stderr while the JVM exits. */
  @GuardedBy("this")
  private long remainingExitWaitNanos = FLUSH_TIMEOUT_NANOS;

  @GuardedBy("this")
  private boolean exiting;

  @GuardedBy("this")
  private boolean closed;

  private volatile boolean jsonEnabled;

  static {
    INSTANCE.start();
  }

  private StderrWriter() {}

  /** Returns the only instance. Its thread starts at the first call. */
  public static StderrWriter getInstance() {
    return INSTANCE;
  }

  /** Selects the format of later events. It is text until this is called. */
  public void setJsonEnabled(boolean jsonEnabled) {
    this.jsonEnabled = jsonEnabled;
  }

  /** Formats {@code event}, and passes it to {@link #writeLine}. */
  public void writeEvent(LogEvent event) {
    writeLine(formatEvent(event));
  }

  /** Returns true while at least half of the queue is free. */
  public synchronized boolean hasSpareCapacity() {
    return queuedBytes <= MAX_QUEUED_BYTES / 2;
  }

  /**
   * Enqueues {@code text} and a line separator. Once the JVM is exiting it also waits for the
   * write, because the JVM may halt as soon as the caller returns.
   */
  public void writeLine(String text) {
    byte[] entry = encodeLine(text);
    synchronized (this) {
      if (entries.isEmpty()) {
        writeStartNanos = System.nanoTime();
      } else if (queuedBytes + entry.length > MAX_QUEUED_BYTES) {
        droppedCount++;
        return;
      }
      enqueueEntry(entry);
      if (exiting) {
        flushBeforeExit();
      }
    }
  }

  /** Returns the number of entries that did not fit in the queue, or whose write failed. */
  public synchronized long getDroppedCount() {
    return droppedCount;
  }

  /** Waits until the queue is empty, for {@link #FLUSH_TIMEOUT_NANOS} at most. */
  public synchronized void flush() {
    awaitEmptyQueue(FLUSH_TIMEOUT_NANOS);
  }

  /** Flushes, and lets the thread end once the queue is empty. */
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
      flush();
    }
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException e) {
      // The JVM is already exiting.
    }
  }

  private void start() {
    writerThread.start();
    try {
      Runtime.getRuntime().addShutdownHook(shutdownHook);
    } catch (IllegalStateException e) {
      onExit();
    }
  }

  private synchronized void onExit() {
    exiting = true;
    flushBeforeExit();
  }

  @GuardedBy("this")
  private void flushBeforeExit() {
    long startNanos = System.nanoTime();
    awaitEmptyQueue(remainingExitWaitNanos);
    remainingExitWaitNanos -= System.nanoTime() - startNanos;
  }

  /** Also returns once the current write has been blocked for {@link #FLUSH_TIMEOUT_NANOS}. */
  @GuardedBy("this")
  private void awaitEmptyQueue(long timeoutNanos) {
    long startNanos = System.nanoTime();
    try {
      while (!entries.isEmpty()) {
        long nowNanos = System.nanoTime();
        long waitNanos =
            Math.min(
                timeoutNanos - (nowNanos - startNanos),
                FLUSH_TIMEOUT_NANOS - (nowNanos - writeStartNanos));
        if (waitNanos <= 0) {
          return;
        }
        TimeUnit.NANOSECONDS.timedWait(this, waitNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @GuardedBy("this")
  private void enqueueEntry(byte[] entry) {
    entries.add(entry);
    queuedBytes += entry.length;
    notifyAll();
  }

  private void runWriterLoop() {
    while (true) {
      try {
        byte[] entry;
        synchronized (this) {
          while (entries.isEmpty()) {
            if (closed) {
              return;
            }
            wait();
          }
          entry = entries.element();
        }
        onEntryProcessed(tryWrite(entry));
      } catch (InterruptedException | OutOfMemoryError e) {
        // The application causes both, and neither may stop logging permanently.
      }
    }
  }

  private boolean tryWrite(byte[] entry) {
    try {
      output.write(entry);
      return true;
    } catch (IOException | OutOfMemoryError e) {
      return false;
    }
  }

  private synchronized void onEntryProcessed(boolean written) {
    queuedBytes -= entries.remove().length;
    writeStartNanos = System.nanoTime();
    if (!written) {
      droppedCount++;
    }
    if (entries.isEmpty()) {
      notifyAll();
      if (written && droppedCount > reportedDroppedCount) {
        long count = droppedCount - reportedDroppedCount;
        reportedDroppedCount = droppedCount;
        String message = "Log lines dropped because stderr was blocked or closed: " + count;
        enqueueEntry(encodeLine(formatEvent(new LogEvent(Level.WARN, message))));
      }
    }
  }

  private String formatEvent(LogEvent event) {
    return jsonEnabled ? LogFormatter.formatJson(event) : LogFormatter.formatText(event);
  }

  private byte[] encodeLine(String text) {
    return text.concat(System.lineSeparator()).getBytes(charset);
  }

  /** Returns the charset of the JVM's own {@code System.err}. */
  private static Charset getStderrCharset() {
    String name = System.getProperty("stderr.encoding", System.getProperty("sun.stderr.encoding"));
    try {
      return name == null ? Charset.defaultCharset() : Charset.forName(name);
    } catch (IllegalArgumentException e) {
      return Charset.defaultCharset();
    }
  }
}
