/** Guards the HTTP servers of Vert.x, with Vert.x Web and Quarkus on top of them. */
@NullMarked
package dev.weir.agent.hook.library.vertx;

import org.jspecify.annotations.NullMarked;
