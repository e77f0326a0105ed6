/** The hooks for the JDK's HTTP server, {@code com.sun.net.httpserver}. */
@NullMarked
package dev.weir.agent.hook.library.jdkserver;

import org.jspecify.annotations.NullMarked;
