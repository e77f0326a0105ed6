package dev.weir.agent.coverage;

/**
 * A route that has been served. The component names are JSON field names in {@code /status}. The
 * counts are estimates at high request rates.
 *
 * @param method {@code *} for all uncommon methods
 * @param path a path pattern, in the syntax of the rules file
 */
public record RouteCount(String method, String path, long calls, long peakPerSecond) {}
