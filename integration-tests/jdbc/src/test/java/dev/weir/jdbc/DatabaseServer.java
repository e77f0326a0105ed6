package dev.weir.jdbc;

/** A database server on loopback, and its SQL dialect. */
interface DatabaseServer extends AutoCloseable {
  String PASSWORD = "hunter2secret";

  int getPort();

  /** Creates an empty database, and returns its URL through {@code port}, with the password. */
  String createDatabase(String name, int port);

  /** Returns a query that runs for many minutes unless it is cancelled. */
  default String getSlowQuery() {
    return getSleepQuery(600_000);
  }

  /** Returns a query that runs for at least {@code millis}, and can be cancelled. */
  String getSleepQuery(int millis);

  String getSessionIdQuery();

  @Override
  void close();
}
