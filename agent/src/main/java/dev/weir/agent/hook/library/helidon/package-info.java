/** The hooks for Helidon 4's web server, whose requests block a virtual thread while they wait. */
@NullMarked
package dev.weir.agent.hook.library.helidon;

import org.jspecify.annotations.NullMarked;
