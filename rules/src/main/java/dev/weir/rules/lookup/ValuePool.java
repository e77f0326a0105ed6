package dev.weir.rules.lookup;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stores a table's values, each identified by a non-zero {@code int}. The first distinct values are
 * interned, so that reading one of a few plans allocates nothing. The others, such as a tenant id
 * for each key, are packed into chunks of text, because a {@code String} has 40 bytes of overhead.
 */
final class ValuePool {
  /** A packed value starts with its length as a character, which must be Latin-1 to be compact. */
  static final int MAX_VALUE_LENGTH = 255;

  private static final int MAX_INTERNED_COUNT = 4_096;
  private static final int CHUNK_LENGTH = 1 << 15;

  private final List<String> internedValues = new ArrayList<>();
  private final Map<String, Integer> idsByInternedValue = new HashMap<>();
  private final List<String> fullChunks = new ArrayList<>();
  private final StringBuilder lastChunk = new StringBuilder();

  /** Returns the id of {@code value}: negative if it is interned, and otherwise positive. */
  int addValue(String value) {
    Integer id = idsByInternedValue.get(value);
    if (id != null) {
      return id;
    }
    if (internedValues.size() < MAX_INTERNED_COUNT) {
      internedValues.add(value);
      idsByInternedValue.put(value, -internedValues.size());
      return -internedValues.size();
    }
    if (lastChunk.length() + 1 + value.length() > CHUNK_LENGTH) {
      fullChunks.add(lastChunk.toString());
      lastChunk.setLength(0);
    }
    int textOffset = fullChunks.size() * CHUNK_LENGTH + lastChunk.length() + 1;
    lastChunk.append((char) value.length()).append(value);
    return textOffset;
  }

  String getValue(int id) {
    if (id < 0) {
      return internedValues.get(-id - 1);
    }
    int chunkIndex = id / CHUNK_LENGTH;
    int start = id % CHUNK_LENGTH;
    CharSequence chunk = chunkIndex < fullChunks.size() ? fullChunks.get(chunkIndex) : lastChunk;
    return chunk.subSequence(start, start + chunk.charAt(start - 1)).toString();
  }

  /** Returns the size of the packed values, if they are Latin-1. */
  long estimateBytes() {
    return (long) fullChunks.size() * CHUNK_LENGTH;
  }
}
