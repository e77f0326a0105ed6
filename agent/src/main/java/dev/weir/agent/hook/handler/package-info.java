/**
 * What the hooks for servers' own handler APIs share. They are below the servlet, WebFlux and
 * JAX-RS layers.
 */
@NullMarked
package dev.weir.agent.hook.handler;

import org.jspecify.annotations.NullMarked;
