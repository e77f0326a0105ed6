/** The shop on servers' own handler APIs, with no servlet container or framework. */
@NullMarked
package com.shop.handler;

import org.jspecify.annotations.NullMarked;
