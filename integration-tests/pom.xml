<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weir</groupId>
    <artifactId>weir</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>weir-integration-tests</artifactId>
  <packaging>pom</packaging>
  <description>Applications in forked JVMs under the packaged jar. A suite's fixtures are its src/main, and its tests are named *IT.</description>
  <modules>
    <module>redis-kit</module>
    <module>harness</module>
    <!-- The longest suite starts first. It mostly waits, while the others run beside it. -->
    <module>redis</module>
    <module>methods</module>
    <module>commands</module>
    <module>clients</module>
    <module>jaxrs</module>
    <module>servers</module>
    <module>jdbc</module>
    <module>grpc</module>
    <module>demo</module>
    <module>deployments</module>
    <module>benchmarks</module>
    <module>admin</module>
    <module>production</module>
  </modules>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <systemPropertyVariables>
            <weir.root>${maven.multiModuleProjectDirectory}</weir.root>
            <maven.home>${maven.home}</maven.home>
            <maven.repo.local>${settings.localRepository}</maven.repo.local>
            <tomcat.version>${tomcat.version}</tomcat.version>
            <junit.jupiter.execution.timeout.default>5m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
