package com.shop.helidon;

import io.helidon.security.AuthenticationResponse;
import io.helidon.security.ProviderRequest;
import io.helidon.security.Security;
import io.helidon.security.spi.AuthenticationProvider;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.security.SecurityFeature;
import java.util.List;

/** Makes Helidon Security authenticate the header {@code X-User}, if a request has it. */
final class HeaderSecurity implements AuthenticationProvider {
  static void install(WebServerConfig.Builder server, HttpRouting.Builder routing) {
    Security security = Security.builder().addAuthenticationProvider(new HeaderSecurity()).build();
    server.addFeature(SecurityFeature.builder().security(security).build());
    routing.any(SecurityFeature.authenticate().authenticationOptional());
  }

  @Override
  public AuthenticationResponse authenticate(ProviderRequest request) {
    return request.env().headers().getOrDefault("X-User", List.of()).stream()
        .findFirst()
        .map(user ->
            io.helidon.security.Principal.builder()
                .name(user)
                .addAttribute("tenant", user.substring(0, 1))
                .build())
        .map(AuthenticationResponse::success)
        .orElseGet(AuthenticationResponse::abstain);
  }
}
