package com.shop.micronaut;

import io.micronaut.http.HttpRequest;
import io.micronaut.security.authentication.Authentication;
import io.micronaut.security.filters.AuthenticationFetcher;
import io.micronaut.security.rules.SecurityRule;
import io.micronaut.security.rules.SecurityRuleResult;
import jakarta.inject.Singleton;
import java.util.Map;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Makes Micronaut Security authenticate the header {@code X-User}, and allow every request. */
@Singleton
public class ShopSecurity
    implements AuthenticationFetcher<HttpRequest<?>>, SecurityRule<HttpRequest<?>> {
  @Override
  public Publisher<Authentication> fetchAuthentication(HttpRequest<?> request) {
    return Mono.justOrEmpty(request.getHeaders().findFirst("X-User"))
        .map(user -> Authentication.build(user, Map.of("tenant", user.substring(0, 1))));
  }

  @Override
  public Publisher<SecurityRuleResult> check(
      HttpRequest<?> request, Authentication authentication) {
    return Mono.just(SecurityRuleResult.ALLOWED);
  }

  @Override
  public int getOrder() {
    return 0;
  }
}
