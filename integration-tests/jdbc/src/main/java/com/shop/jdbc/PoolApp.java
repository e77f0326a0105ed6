package com.shop.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;

/**
 * Uses named pools as requests to {@code /COMMAND/NAME} direct, each on a new thread. The response
 * is the result, or a description of the exception with status 500.
 */
public final class PoolApp {
  private final Map<String, DataSource> pools = new ConcurrentHashMap<>();
  private final Map<String, Connection> heldConnections = new ConcurrentHashMap<>();
  private final Map<String, Statement> runningStatements = new ConcurrentHashMap<>();
  private final ThreadTransactions transactions = new ThreadTransactions();

  private PoolApp() {}

  public static void main(String[] args) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
    server.setExecutor(task -> new Thread(task).start());
    server.createContext("/", new PoolApp()::handleRequest);
    server.start();
    System.out.println("port " + server.getAddress().getPort());
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    String[] segments = exchange.getRequestURI().getPath().split("/", -1);
    String argument = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    int status = 200;
    String result;
    try {
      result = runCommand(segments[1], segments[2], argument);
    } catch (Exception e) {
      status = 500;
      String state = e instanceof SQLException sqlError ? sqlError.getSQLState() : null;
      result =
          "%s state=%s transient=%s interrupted=%s %s"
              .formatted(
                  e,
                  state,
                  e instanceof SQLTransientConnectionException,
                  Thread.interrupted(),
                  List.of(e.getSuppressed()));
    }
    exchange.sendResponseHeaders(status, 0);
    try (exchange) {
      exchange.getResponseBody().write(result.getBytes(UTF_8));
    }
  }

  private String runCommand(String command, String name, String argument) throws Exception {
    switch (command) {
      case "create" -> {
        String[] words = argument.split(" ", 3);
        pools.put(
            name, Pool.valueOf(words[0]).createDataSource(words[2], Integer.parseInt(words[1])));
      }
      case "create-without-url" -> {
        JdbcDataSource driver = new JdbcDataSource();
        driver.setURL(argument);
        driver.setUser(null); // The URL has the credentials.
        driver.setPasswordChars(null);
        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(driver);
        pools.put(name, pool);
      }
      case "create-transactional" -> pools.put(name, transactions.createDataSource(argument));
      case "execute-twice-in-transaction" -> {
        String results =
            runCommand("execute", name, argument) + " " + runCommand("execute", name, argument);
        transactions.commitTransaction();
        return results;
      }
      case "execute" -> {
        try (Connection connection = borrowConnection(name)) {
          return executeSql(name, connection, argument);
        }
      }
      case "execute-after-1s-wait" -> {
        Connection occupied = borrowConnection(name);
        new Thread(
                new FutureTask<>(() -> {
                  try (occupied) {
                    Thread.sleep(1000);
                  }
                  return name;
                }))
            .start();
        return runCommand("execute", name, argument);
      }
      case "execute-prepared" -> {
        try (Connection connection = borrowConnection(name);
            PreparedStatement statement = connection.prepareStatement(argument)) {
          return String.valueOf(statement.execute());
        }
      }
      case "execute-nested" -> {
        try (Connection outer = borrowConnection(name);
            Connection inner = borrowConnection(name)) {
          return executeSql(name, outer, argument) + " " + executeSql(name, inner, argument);
        }
      }
      case "hold" -> heldConnections.put(name, borrowConnection(name));
      case "begin" -> getHeldConnection(name).setAutoCommit(false);
      case "execute-held" -> {
        return executeSql(name, getHeldConnection(name), argument);
      }
      case "commit" -> getHeldConnection(name).commit();
      case "close" -> getHeldConnection(name).close();
      case "cancel" -> requireNonNull(runningStatements.get(name)).cancel();
      default -> throw new IllegalArgumentException("Unknown command " + command);
    }
    return "ok";
  }

  private Connection borrowConnection(String name) throws SQLException {
    return requireNonNull(pools.get(name)).getConnection();
  }

  private Connection getHeldConnection(String name) {
    return requireNonNull(heldConnections.get(name));
  }

  private String executeSql(String name, Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      runningStatements.put(name, statement);
      if (!statement.execute(sql)) {
        return "ok";
      }
      try (ResultSet rows = statement.getResultSet()) {
        return rows.next() ? String.valueOf(rows.getString(1)) : "no rows";
      }
    }
  }
}
