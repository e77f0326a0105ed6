/**
 * Buffers a request's body, and finds the values of {@code form:} and {@code json:} sources in it.
 * It depends on no server.
 */
@NullMarked
package dev.weir.agent.body;

import org.jspecify.annotations.NullMarked;
