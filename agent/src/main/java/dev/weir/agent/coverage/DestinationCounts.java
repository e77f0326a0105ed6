package dev.weir.agent.coverage;

import dev.weir.agent.stats.TopKTracker;
import dev.weir.rules.call.Call;
import dev.weir.rules.call.DatabaseCall;
import dev.weir.rules.collection.Fingerprint;
import dev.weir.rules.net.HostNames;
import dev.weir.rules.net.JdbcUrl;
import java.util.List;

/** Counts outbound and database calls by address. Only the most frequently called are kept. */
public final class DestinationCounts {
  /**
   * A host and port, or a database. The component names are JSON field names in {@code /status}.
   */
  public record DestinationCount(String host, long calls) {}

  public static final int MAX_HOSTS = 256;
  private static final int MAX_HOST_NAME_LENGTH = 255;

  private final TopKTracker<String> addresses = TopKTracker.withLeastFrequentEviction(MAX_HOSTS);
  private final TopKTracker<String> databases = TopKTracker.withLeastFrequentEviction(MAX_HOSTS);

  DestinationCounts() {}

  /** {@code weight} is the number of calls that {@code call} represents. */
  void recordCall(Call call, int weight) {
    String host = call.getHost();
    if (call instanceof DatabaseCall databaseCall) {
      JdbcUrl url = databaseCall.getUrl();
      long fingerprint = Fingerprint.of(url.host(), url.port(), url.database());
      if (databases.tryIncrement(fingerprint, weight) == null) {
        databases.insert(fingerprint, url.toString(), weight);
      }
    } else if (host != null) {
      long fingerprint = Fingerprint.of(host, call.getPort(), "");
      if (addresses.tryIncrement(fingerprint, weight) == null) {
        addresses.insert(fingerprint, formatAddress(host, call.getPort()), weight);
      }
    }
  }

  void clear() {
    addresses.retainTop(0);
    databases.retainTop(0);
  }

  /** Returns the hosts in descending order of calls. */
  public List<DestinationCount> getHosts() {
    return listCounts(addresses);
  }

  /** Returns the databases in descending order of borrows. */
  public List<DestinationCount> getDatabases() {
    return listCounts(databases);
  }

  private static List<DestinationCount> listCounts(TopKTracker<String> tracker) {
    return tracker.getTop(MAX_HOSTS).stream()
        .map(entry -> new DestinationCount(entry.item(), entry.count()))
        .toList();
  }

  private static String formatAddress(String host, int port) {
    String truncatedHost = host.substring(0, Math.min(host.length(), MAX_HOST_NAME_LENGTH));
    return HostNames.canonicalize(truncatedHost) + ":" + port;
  }
}
