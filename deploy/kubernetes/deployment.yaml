apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  replicas: 2
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      initContainers:
        - name: weir-agent
          image: weir-agent
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: weir-agent, mountPath: /opt/weir}
      containers:
        - name: storefront
          image: storefront
          env:
            # This replaces the image's own JAVA_TOOL_OPTIONS, so repeat those here.
            - name: JAVA_TOOL_OPTIONS
              value: -javaagent:/opt/weir/weir-agent.jar=/etc/weir/rules.yaml
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
          ports:
            - {name: http, containerPort: 8080}
            - {name: weir-admin, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: http}
          volumeMounts:
            - {name: weir-agent, mountPath: /opt/weir, readOnly: true}
            # Mount the directory: a file that is mounted with subPath never gets updates.
            - {name: weir-rules, mountPath: /etc/weir, readOnly: true}
      volumes:
        - name: weir-agent
          emptyDir: {}
        - name: weir-rules
          configMap: {name: storefront-weir}
