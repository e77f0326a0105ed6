# The name is fixed, not generated from the content, so that an edit reloads the rules and restarts no pod.
apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront-weir
data:
  rules.yaml: |
    redis:                              # so that a limit does not grow with the number of pods
      url: redis://redis.default.svc
      password: ${REDIS_PASSWORD}
      namespace: storefront
    trusted-proxies: [10.42.8.0/24]     # the ingress controller
    admin: {host: 0.0.0.0, port: 9464}
    rules:
      - name: per-client
        inbound: /**
        unless: {path: /actuator/health/**}
        key: ip
        limit: 30/s
        mode: shadow                    # remove this once the figures look right
