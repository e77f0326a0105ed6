package dev.weir.rules.collection;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.concurrent.ThreadLocalRandom;

/**
 * 64-bit hashes that identify keys within this process. The seed is random, so that a client cannot
 * precompute keys that collide. A fingerprint must therefore never be stored or shared.
 */
public final class Fingerprint {
  private static final Hasher64 HASHER =
      Hashing.komihash5_0(ThreadLocalRandom.current().nextLong());
  private static final int CHARS_PER_LONG = Long.SIZE / Character.SIZE;

  private Fingerprint() {}

  public static long of(String key) {
    return HASHER.hashCharsToLong(key);
  }

  public static long of(long first, long second) {
    return HASHER.hashLongLongToLong(first, second);
  }

  /** Ignores the case of {@code host}, without allocating a lower-case copy of it. */
  public static long of(String host, int port, String key) {
    long hash = of(key);
    long packedChars = 0;
    for (int i = 0; i < host.length(); i++) {
      packedChars = packedChars << Character.SIZE | Character.toLowerCase(host.charAt(i));
      if ((i + 1) % CHARS_PER_LONG == 0) {
        hash = HASHER.hashLongLongToLong(hash, packedChars);
      }
    }
    return HASHER.hashLongLongLongToLong(
        hash, packedChars, (long) port << Integer.SIZE | host.length());
  }
}
