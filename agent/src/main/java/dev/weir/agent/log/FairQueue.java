package dev.weir.agent.log;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue with at most one item for each key. It serves groups in turn, and the keys of a
 * group in order of arrival, so neither a frequent key nor a group with many keys starves another.
 *
 * <p>Thread-safe. {@link #tryAddRepeat} and {@link #hasCapacity} take no lock.
 */
final class FairQueue<T> {
  /** A group with fewer items may exceed the capacity, up to twice that in total. */
  private static final int RESERVED_ITEMS_PER_GROUP = 64;

  /** An item, with the number of further occurrences of its key while it was queued. */
  record Entry<T>(long key, T item, LongAdder repeatCount) {}

  private final Map<Long, Entry<T>> entriesByKey = new ConcurrentHashMap<>();

  /** Written under this object's lock. It has no empty group. */
  private final Map<String, Integer> sizesByGroup = new ConcurrentHashMap<>();

  @GuardedBy("this")
  private final Map<String, Queue<Entry<T>>> entriesByGroup = new HashMap<>();

  @GuardedBy("this")
  private final Queue<String> groupOrder = new ArrayDeque<>();

  private volatile int capacity;

  void setCapacity(int capacity) {
    this.capacity = capacity;
  }

  /** Counts an occurrence of {@code key} and returns true, if an item with that key is queued. */
  boolean tryAddRepeat(long key) {
    Entry<T> entry = entriesByKey.get(key);
    if (entry != null) {
      entry.repeatCount.increment();
    }
    return entry != null;
  }

  boolean hasCapacity(String group) {
    int size = entriesByKey.size();
    return size < capacity
        || (size < 2 * capacity && sizesByGroup.getOrDefault(group, 0) < RESERVED_ITEMS_PER_GROUP);
  }

  /** Queues {@code item}, or counts it as a repeat. Returns false if there is no capacity. */
  synchronized boolean tryAdd(String group, long key, T item) {
    if (tryAddRepeat(key)) {
      return true;
    }
    if (!hasCapacity(group)) {
      return false;
    }
    Entry<T> entry = new Entry<>(key, item, new LongAdder());
    Queue<Entry<T>> entries = entriesByGroup.computeIfAbsent(group, unused -> new ArrayDeque<>());
    if (entries.isEmpty()) {
      groupOrder.add(group);
    }
    entries.add(entry);
    sizesByGroup.put(group, entries.size());
    entriesByKey.put(key, entry);
    return true;
  }

  /** Removes and returns the next entry, or returns null if there is none. */
  synchronized @Nullable Entry<T> poll() {
    String group = groupOrder.poll();
    if (group == null) {
      return null;
    }
    Queue<Entry<T>> entries = requireNonNull(entriesByGroup.get(group));
    Entry<T> entry = entries.remove();
    entriesByKey.remove(entry.key);
    if (entries.isEmpty()) {
      entriesByGroup.remove(group);
      sizesByGroup.remove(group);
    } else {
      sizesByGroup.put(group, entries.size());
      groupOrder.add(group);
    }
    return entry;
  }
}
