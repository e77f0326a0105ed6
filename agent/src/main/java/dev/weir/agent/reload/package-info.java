/**
 * Reloads the rules files and tables when one changes. An invalid file leaves the active rules
 * unchanged.
 */
@NullMarked
package dev.weir.agent.reload;

import org.jspecify.annotations.NullMarked;
