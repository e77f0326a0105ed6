package dev.weir.rules.model;

/**
 * The kind of call that a rule guards, with the sources and settings that it supports.
 *
 * <p>Code that depends on the kind calls one of these methods, or switches on it with no {@code
 * default}, so that the compiler reports every switch that a new kind must extend.
 */
public enum RuleKind {
  /** Requests to this service. */
  INBOUND("inbound"),
  /** Requests from this service, through an HTTP client. */
  OUTBOUND("outbound"),
  /** Java method invocations, including JAX-RS resource methods. */
  METHOD("method"),
  /** Borrowings of a connection from a JDBC pool. */
  JDBC("jdbc");

  private final String yamlKey;

  RuleKind(String yamlKey) {
    this.yamlKey = yamlKey;
  }

  /** Returns the key under which a rule lists its patterns. */
  public String getYamlKey() {
    return yamlKey;
  }

  /**
   * Returns true if calls of this kind can provide {@code source}. {@link #METHOD} supports the
   * request's sources because a method may run inside a request.
   */
  public boolean supportsSource(Source.Kind source) {
    if (source == Source.Kind.FORM || source == Source.Kind.JSON) {
      return this == INBOUND;
    }
    return switch (this) {
      case INBOUND -> source != Source.Kind.ARG;
      case OUTBOUND ->
          source != Source.Kind.ARG
              && source != Source.Kind.IP
              && source != Source.Kind.USER
              && source != Source.Kind.CLAIM;
      case METHOD -> source != Source.Kind.PATH_VARIABLE;
      case JDBC -> source == Source.Kind.HOST;
    };
  }

  /** Returns true if a rule may set {@code timeout}. */
  public boolean supportsTimeout() {
    return switch (this) {
      case OUTBOUND, JDBC -> true;
      case INBOUND, METHOD -> false;
    };
  }

  /** Returns true if a rule may set {@code retry}. */
  public boolean supportsRetry() {
    return switch (this) {
      case OUTBOUND -> true;
      case INBOUND, METHOD, JDBC -> false;
    };
  }

  /** Returns true if a rule's {@code fallback} can replace a failure. */
  public boolean supportsFailureFallback() {
    return switch (this) {
      case OUTBOUND, METHOD -> true;
      case INBOUND, JDBC -> false;
    };
  }

  /** Returns true if a rule's {@code fallback} may be a {@code method} or a {@code value}. */
  public boolean supportsReturnValueFallback() {
    return switch (this) {
      case METHOD -> true;
      case INBOUND, OUTBOUND, JDBC -> false;
    };
  }

  /** Returns true if a rule's breaker applies {@code ignore-exceptions}. */
  public boolean supportsIgnoredExceptions() {
    return switch (this) {
      case METHOD -> true;
      case INBOUND, OUTBOUND, JDBC -> false;
    };
  }

  /** Returns true if a limit's {@code charge} may read the response's headers. */
  public boolean hasResponseHeaders() {
    return switch (this) {
      case INBOUND, OUTBOUND -> true;
      case METHOD, JDBC -> false;
    };
  }

  /** Returns true if a rule's limits can add quota headers to this service's response. */
  public boolean supportsQuotaHeaders() {
    return switch (this) {
      case INBOUND, METHOD -> true;
      case OUTBOUND, JDBC -> false;
    };
  }

  /** Returns true if a rule has a separate breaker for each destination host and port. */
  public boolean hasBreakerPerDestination() {
    return switch (this) {
      case OUTBOUND, JDBC -> true;
      case INBOUND, METHOD -> false;
    };
  }
}
