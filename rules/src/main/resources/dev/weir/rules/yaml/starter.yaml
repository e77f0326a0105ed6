# Weir's rules. Start your service with -javaagent:weir-agent.jar=rules.yaml
# and edit this file while it runs. To check it first:
#
#   java -jar weir-agent.jar check rules.yaml
#
# Every rule below is in shadow mode: it counts and logs what it would refuse,
# and refuses nothing. When a rule's numbers look right, delete its mode line.

# Shares the limits between instances. Without it, each counts locally.
#redis:
#  url: ${REDIS_URL:-redis://localhost:6379}
#  namespace: my-service

# Behind a load balancer, list its addresses. Otherwise all clients share its IP.
#trusted-proxies: [10.0.0.0/8]

# A dashboard at http://127.0.0.1:9464/, and Prometheus metrics at /metrics.
#admin:
#  port: 9464

rules:
  # Each client address may send 100 requests a second.
  - name: per-client
    inbound: /**
    unless:
      path: [/health, /actuator/**]
    key: ip
    limit: 100/s
    mode: shadow

  # Bans an address for an hour once it exceeds five failed logins in 15 minutes.
  - name: login
    inbound: POST /login
    key: ip
    limit:
      rate: 5/15min
      algorithm: sliding-log
      # Spring's form login answers a wrong password with a redirect.
      charge: [401, 403, {status: 302, header:Location: "*error*"}]
      ban: 1h
    mode: shadow

  # Limits the failed logins of each account, from all addresses together. For a
  # JSON body, write json:/username. A stranger with several addresses can lock
  # a user out this way; key: [ip, form:username] avoids that.
  - name: login-by-account
    inbound: POST /login
    key: form:username
    limit:
      rate: 20/15min
      algorithm: sliding-log
      charge: [401, 403, {status: 302, header:Location: "*error*"}]
    mode: shadow

  # Opens a circuit breaker for a host when half of the calls to it fail.
  - name: dependencies
    outbound: "*"
    breaker: true
    mode: shadow
