package com.shop.jwt;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A resource server. It verifies tokens under {@code /api} with the key in {@code issuer.pem}. */
@EnableAutoConfiguration
@RestController
public class JwtShop {
  static void runApplication(Class<?> securityConfiguration) {
    String[] settings = {
      "--server.address=127.0.0.1",
      "--server.port=0",
      "--spring.main.lazy-initialization=true",
      "--spring.security.oauth2.resourceserver.jwt.public-key-location=file:issuer.pem"
    };
    Class<?>[] sources = {JwtShop.class, securityConfiguration};
    System.out.println(
        "port "
            + SpringApplication.run(sources, settings)
                .getEnvironment()
                .getProperty("local.server.port"));
  }

  @GetMapping({"/api/orders", "/api/search", "/api/reports", "/public/orders"})
  public String getOk() {
    return "ok";
  }

  @GetMapping("/api/export")
  public String exportOrders() {
    return "ok";
  }
}
