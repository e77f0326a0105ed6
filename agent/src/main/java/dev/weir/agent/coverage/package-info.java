/**
 * Lists the routes and destinations in use, and detects traffic that the rules appear to guard and
 * do not.
 */
@NullMarked
package dev.weir.agent.coverage;

import org.jspecify.annotations.NullMarked;
