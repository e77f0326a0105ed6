package dev.weir.jdbc;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.tools.Server;

/** H2's TCP server, in the test's JVM. */
final class H2Server implements DatabaseServer {
  private final Server server;

  H2Server() throws SQLException {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    server = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
  }

  @Override
  public int getPort() {
    return server.getPort();
  }

  @Override
  public String createDatabase(String name, int port) {
    String location = "mem:" + name + ";USER=shop;PASSWORD=" + PASSWORD;
    try (Connection connection = DriverManager.getConnection("jdbc:h2:" + location);
        Statement statement = connection.createStatement()) {
      statement.execute("SET DB_CLOSE_DELAY -1");
      statement.execute("CREATE ALIAS IF NOT EXISTS SLEEP FOR 'java.lang.Thread.sleep(long)'");
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return "jdbc:h2:tcp://127.0.0.1:" + port + "/" + location;
  }

  @Override
  public String getSleepQuery(int millis) {
    return "SELECT COUNT(*) FROM SYSTEM_RANGE(1, " + millis + ") WHERE SLEEP(SIGN(X)) IS NULL";
  }

  @Override
  public String getSessionIdQuery() {
    return "SELECT SESSION_ID()";
  }

  @Override
  public void close() {
    server.stop();
  }
}
