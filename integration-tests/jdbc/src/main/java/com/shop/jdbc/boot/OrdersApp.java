package com.shop.jdbc.boot;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/**
 * Has an endpoint that needs no database, one that leaks a connection, and two that run the SQL in
 * the request's body.
 */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
public class OrdersApp {
  private final JdbcTemplate jdbc;
  private final TransactionTemplate transactions;

  OrdersApp(JdbcTemplate jdbc, TransactionTemplate transactions) {
    this.jdbc = jdbc;
    this.transactions = transactions;
  }

  public static void main(String[] args) {
    var environment = SpringApplication.run(OrdersApp.class, args).getEnvironment();
    System.out.println("port " + environment.getProperty("local.server.port"));
  }

  @GetMapping("/catalog")
  String getCatalog() {
    return "kettle";
  }

  @PostMapping("/leak")
  void leakConnection() throws SQLException {
    Connection unused = requireNonNull(jdbc.getDataSource()).getConnection();
  }

  @PostMapping("/query")
  String runQuery(@RequestBody String sql) {
    return String.valueOf(jdbc.queryForObject(sql, String.class));
  }

  @PostMapping("/transaction")
  void runTransaction(@RequestBody String sql) {
    transactions.executeWithoutResult(status -> jdbc.execute(sql));
  }
}
