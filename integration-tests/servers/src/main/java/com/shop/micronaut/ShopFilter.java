package com.shop.micronaut;

import com.shop.Shop;
import io.micronaut.core.annotation.Order;
import io.micronaut.core.order.Ordered;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.MutableHttpResponse;
import io.micronaut.http.annotation.RequestFilter;
import io.micronaut.http.annotation.ResponseFilter;
import io.micronaut.http.annotation.ServerFilter;

/** Counts requests before any other filter, and adds a header to every response that passes it. */
@ServerFilter("/**")
@Order(Ordered.HIGHEST_PRECEDENCE)
public class ShopFilter {
  @RequestFilter
  public void countRequest(HttpRequest<?> request) {
    Shop.getRequestCounter(Shop.getQueryParameter(request.getUri().getRawQuery(), "tag"))
        .incrementAndGet();
  }

  @ResponseFilter
  public void addFrameOptions(MutableHttpResponse<?> response) {
    response.getHeaders().set("X-Frame-Options", "DENY");
  }
}
