package dev.weir.agent.admin;

import dev.weir.rules.util.ClasspathResources;
import dev.weir.rules.util.Sha256;
import java.util.Base64;

/**
 * The dashboard as one HTML document, with a content security policy that allows only its inline
 * script and style.
 */
final class DashboardPage {
  private static final String UPLOT_DIRECTORY = "/META-INF/resources/webjars/uplot/1.6.30/";
  private static final AdminResponse RESPONSE = buildResponse();

  private DashboardPage() {}

  static AdminResponse getResponse() {
    return RESPONSE;
  }

  private static AdminResponse buildResponse() {
    String style =
        readResource(UPLOT_DIRECTORY + "dist/uPlot.min.css") + readResource("dashboard.css");
    String script =
        String.join(
            "\n",
            "/* uPlot: " + readResource(UPLOT_DIRECTORY + "LICENSE") + " */",
            readResource(UPLOT_DIRECTORY + "dist/uPlot.iife.min.js"),
            readResource("view.js"),
            readResource("rule-state.js"),
            readResource("rule-details.js"),
            readResource("rule-card.js"),
            readResource("rule-list.js"),
            readResource("summary.js"),
            readResource("sidebar.js"),
            readResource("dashboard.js"));
    String html =
        readResource("dashboard.html")
            .replace("<style></style>", "<style>" + style + "</style>")
            .replace("<script></script>", "<script>" + script + "</script>");
    return AdminResponse.ofSuccess("text/html; charset=utf-8", html)
        .withHeader("Content-Security-Policy", buildSecurityPolicy(script, style));
  }

  private static String buildSecurityPolicy(String script, String style) {
    return String.join(
        "; ",
        "default-src 'none'",
        "script-src " + toHashSource(script),
        "style-src " + toHashSource(style),
        "connect-src 'self'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'");
  }

  private static String toHashSource(String content) {
    return "'sha256-" + Base64.getEncoder().encodeToString(Sha256.computeDigest(content)) + "'";
  }

  /** Converts line endings to LF, as a browser does before it hashes inline content. */
  private static String readResource(String resourceName) {
    return ClasspathResources.readString(DashboardPage.class, resourceName).replace("\r\n", "\n");
  }
}
