/**
 * The shop on Micronaut. A test compiles these sources again, with the annotation processor of the
 * Micronaut version that it runs.
 */
@NullMarked
package com.shop.micronaut;

import org.jspecify.annotations.NullMarked;
