package dev.weir.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Resolves Maven coordinates to jars, with the Maven and the repository that run the build. */
public final class MavenResolver {
  private static final int DOWNLOAD_ATTEMPTS = 3;
  private static final String GOAL =
      "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath";
  private static final String POM_TEMPLATE =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>fixture</groupId><artifactId>libraries</artifactId><version>1</version>
        <dependencyManagement><dependencies>%s</dependencies></dependencyManagement>
        <dependencies>%s</dependencies>
      </project>
      """;

  private MavenResolver() {}

  /**
   * Returns the jars of the libraries and of their transitive dependencies.
   *
   * @param coordinates each {@code group:artifact[:version[:type]]}; one of type {@code bom}
   *     supplies the versions that the others omit
   */
  public static synchronized List<Path> resolve(String... coordinates) {
    String cacheKey =
        UUID.nameUUIDFromBytes(String.join(" ", coordinates).getBytes(UTF_8)).toString();
    Path directory =
        BuildPaths.getProjectRoot().resolve("integration-tests/target/libraries").resolve(cacheKey);
    Path classPathFile = directory.resolve("classpath.txt");
    // Another module's tests may resolve the same coordinates at the same time.
    try (FileChannel lockFile =
        FileChannel.open(Files.createDirectories(directory).resolve("lock"), CREATE, WRITE)) {
      FileLock unused = lockFile.lock();
      if (!Files.exists(classPathFile)) {
        runMaven(directory, classPathFile, coordinates);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Stream.of(
            UncheckedIo.call(() -> Files.readString(classPathFile)).split(File.pathSeparator))
        .map(Path::of)
        .toList();
  }

  private static void runMaven(Path directory, Path classPathFile, String[] coordinates) {
    String pom =
        POM_TEMPLATE.formatted(
            formatDependencies(coordinates, /* selectBoms= */ true),
            formatDependencies(coordinates, /* selectBoms= */ false));
    UncheckedIo.call(() -> Files.writeString(directory.resolve("pom.xml"), pom));
    List<String> command =
        List.of(
            Path.of(System.getProperty("maven.home"), "bin", "mvn").toString(),
            "-B",
            "-q",
            "-U",
            "-Dmaven.repo.local=" + System.getProperty("maven.repo.local"),
            "-Dmdep.outputFile=" + classPathFile,
            "-DincludeScope=runtime",
            GOAL);
    for (int attempt = 1; ; attempt++) {
      try (ForkedProcess maven = new ForkedProcess(new ProcessBuilder(command), directory)) {
        if (maven.awaitExit(Duration.ofMinutes(5)) == 0) {
          return;
        }
        if (attempt == DOWNLOAD_ATTEMPTS) {
          throw new IllegalStateException("Cannot resolve " + List.of(coordinates) + maven);
        }
      }
    }
  }

  private static String formatDependencies(String[] coordinates, boolean selectBoms) {
    return Stream.of(coordinates)
        .filter(coordinate -> coordinate.endsWith(":bom") == selectBoms)
        .map(coordinate ->
            formatDependency(coordinate.replaceFirst(":bom$", ":pom:import").split(":", -1)))
        .collect(Collectors.joining());
  }

  private static String formatDependency(String[] parts) {
    List<String> tags = List.of("groupId", "artifactId", "version", "type", "scope");
    return IntStream.range(0, parts.length)
        .mapToObj(i -> "<%1$s>%2$s</%1$s>".formatted(tags.get(i), parts[i]))
        .collect(Collectors.joining("", "<dependency>", "</dependency>"));
  }
}
