/** The hook for Reactor Netty's HTTP server, without WebFlux. */
@NullMarked
package dev.weir.agent.hook.library.reactornettyserver;

import org.jspecify.annotations.NullMarked;
