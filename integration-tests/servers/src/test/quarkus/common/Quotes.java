package com.shop.quarkus;

/** The methods that {@code method} rules guard. */
final class Quotes {
  private Quotes() {}

  static String quoteByAccount() {
    return "ok";
  }

  static String quoteByUser() {
    return "ok";
  }
}
