# An init-container image that copies the agent to the volume at /opt/weir.
# After building the jar: docker build -f deploy/Dockerfile -t weir-agent agent/target
FROM busybox:stable
COPY --chmod=0644 weir-agent.jar /weir-agent.jar
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
CMD ["cp", "-f", "/weir-agent.jar", "/opt/weir/weir-agent.jar"]
