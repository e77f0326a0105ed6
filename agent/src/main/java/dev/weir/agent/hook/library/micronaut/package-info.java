/** The hooks for Micronaut's HTTP server, on Netty or inside another server. */
@NullMarked
package dev.weir.agent.hook.library.micronaut;

import org.jspecify.annotations.NullMarked;
