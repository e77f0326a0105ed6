/** The shop on Helidon SE. */
@NullMarked
package com.shop.helidon;

import org.jspecify.annotations.NullMarked;
