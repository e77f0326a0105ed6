/** The shop on Vert.x Web. */
@NullMarked
package com.shop.vertx;

import org.jspecify.annotations.NullMarked;
