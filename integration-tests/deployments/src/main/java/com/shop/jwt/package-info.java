/** Applications whose callers present JSON Web Tokens. */
@NullMarked
package com.shop.jwt;

import org.jspecify.annotations.NullMarked;
