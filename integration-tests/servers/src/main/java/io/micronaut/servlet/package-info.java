/** A stub of Micronaut Servlet, whose servlets the agent recognises by this package. */
@NullMarked
package io.micronaut.servlet;

import org.jspecify.annotations.NullMarked;
