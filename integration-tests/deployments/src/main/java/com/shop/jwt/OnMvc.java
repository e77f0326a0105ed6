package com.shop.jwt;

import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;

/** {@link JwtShop} on Spring MVC. */
public class OnMvc {
  public static void main(String[] args) {
    JwtShop.runApplication(OnMvc.class);
  }

  @Bean
  public SecurityFilterChain createFilterChain(HttpSecurity http) throws Exception {
    return http.securityMatcher("/api/**")
        .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
        .oauth2ResourceServer(server -> server.jwt(Customizer.withDefaults()))
        .build();
  }
}
