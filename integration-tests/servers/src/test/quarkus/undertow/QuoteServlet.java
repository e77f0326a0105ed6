package com.shop.quarkus;

import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Makes a guarded call for {@code /quote}, and blocks its worker for {@code /hold}. */
@WebServlet("/servlet/*")
public class QuoteServlet extends HttpServlet {
  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String body =
        switch (request.getPathInfo()) {
          case "/quote" -> Quotes.quoteByAccount();
          case "/hold" -> Orders.awaitRelease(request.getRequestURI());
          default -> "ok";
        };
    response.getWriter().write(body);
  }
}
