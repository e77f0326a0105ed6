package dev.weir.servers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.harness.BuildPaths;
import dev.weir.harness.FixtureClasses;
import dev.weir.harness.ForkedProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Builds the shop in {@link #SOURCE_DIRECTORY} with Quarkus's own Maven plugin. */
final class QuarkusApplication {
  static final Path SOURCE_DIRECTORY = Path.of("src/test/quarkus");

  private QuarkusApplication() {}

  /**
   * Returns the runnable jar.
   *
   * @param extensions profiles of the POM; a directory of the same name holds an extension's
   *     sources
   * @param proactiveAuthentication whether Quarkus authenticates each request before routing it
   */
  static Path buildJar(List<String> extensions, boolean proactiveAuthentication)
      throws IOException {
    Path project = BuildPaths.createTempDirectory("quarkus");
    Path sources = Files.createDirectories(project.resolve("src/main/java/com/shop/quarkus"));
    Files.copy(SOURCE_DIRECTORY.resolve("pom.xml"), project.resolve("pom.xml"));
    for (Path file : FixtureClasses.listFiles(SOURCE_DIRECTORY)) {
      String directoryName = file.getParent().getFileName().toString();
      if (directoryName.equals("common") || extensions.contains(directoryName)) {
        Files.copy(file, sources.resolve(file.getFileName()));
      }
    }
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("maven.home"), "bin", "mvn").toString(),
            "-B",
            "-q",
            "-Dmaven.repo.local=" + System.getProperty("maven.repo.local"),
            "-Dquarkus.analytics.disabled=true",
            "-Dquarkus.http.auth.proactive=" + proactiveAuthentication,
            "-P" + String.join(",", extensions),
            "package");
    command.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    try (ForkedProcess maven = new ForkedProcess(command, project)) {
      assertThat(maven.awaitExit(Duration.ofMinutes(10))).as("%s", maven).isZero();
    }
    return project.resolve("target/quarkus-app/quarkus-run.jar");
  }
}
