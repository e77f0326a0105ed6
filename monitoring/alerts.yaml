# Prometheus alert rules for Weir. List this file under rule_files.
groups:
  - name: weir
    rules:
      - alert: WeirBreakerOpen
        # Includes half-open, because each probe of an unreachable host would otherwise reset the `for` timer.
        # A breaker of a rule that is off or in shadow mode refuses no call.
        expr: |
          (
            sum by (job, rule, target) (weir_breaker_state{state!="closed"} unless on (job, instance, rule) weir_enforced_ratio == 0) > 0
              and sum by (job, rule, target) (rate(weir_breaker_transitions_total{state="open"}[5m])) > 0
          )
          or sum by (job, rule, target) (weir_breaker_state{state="open"} unless on (job, instance, rule) weir_enforced_ratio == 0) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }}: breaker {{ $labels.rule }} {{ $labels.target }} has not closed for 5 min"

      - alert: WeirRefusingManyCalls
        expr: sum by (job, rule) (rate(weir_decisions_total{outcome="refused"}[5m])) > 1
          and sum by (job, rule) (rate(weir_decisions_total{outcome="refused"}[5m]))
          / sum by (job, rule) (rate(weir_decisions_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }}: rule {{ $labels.rule }} refuses more than 25% of its calls"

      - alert: WeirRedisAway
        expr: weir_redis_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, so its limits are not shared"

      - alert: WeirRedisShardUnavailable
        # weir_redis_up stays 1 while any shard of a Cluster is available.
        expr: |
          sum without (rule) (rate(weir_on_failure_decisions_total[2m])) > 0
            and weir_redis_up == 1
            and weir_redis_full == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach part of Redis, so some limits are not shared"

      - alert: WeirRedisOutagesFrequent
        # Outages that end between two scrapes never show in weir_redis_up.
        expr: round(increase(weir_redis_outages_total[15m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had {{ $value }} Redis outages in 15 min; see its log"

      - alert: WeirRedisFull
        expr: weir_redis_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: Redis is too full for new keys, so their limits are not shared"

      - alert: WeirRedisEvictions
        expr: increase(weir_redis_evictions_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: Redis is evicting keys, which can reset limits and bans"

      - alert: WeirRulesFileRefused
        expr: weir_last_reload_successful == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has an invalid rules file, so its next start would fail"

      - alert: WeirRulesDiffer
        # One job can scrape several services, so it does not identify instances that should agree. The first branch
        # compares those with the same service labels. The second compares those that ran the same file in the last day.
        expr: |
          count by (job, namespace, service, app, app_kubernetes_io_name) (
            count by (job, namespace, service, app, app_kubernetes_io_name, sha256) (
              weir_rules_info unless weir_rules_info{service="", app="", app_kubernetes_io_name=""}
            )
          ) > 1
          or max by (job, namespace) (
            count by (job, namespace, sha256) (
              count by (job, namespace, sha256, active_sha256) (
                last_over_time(weir_rules_info{service="", app="", app_kubernetes_io_name=""}[1d])
                * on (job, namespace, instance) group_left (active_sha256)
                topk by (job, namespace, instance) (1, label_replace(weir_rules_info, "active_sha256", "$1", "sha256", "(.*)"))
              )
            )
          ) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.app_kubernetes_io_name $labels.app $labels.service $labels.job }}: instances run different rules files"

      - alert: WeirKeysEvicted
        expr: increase(weir_in_use_key_evictions_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is evicting keys in use, which resets local limits and can lose unsent charges of shared ones; raise max-keys or the heap"

      - alert: WeirCoverageGap
        expr: weir_coverage_gaps > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: some calls are not guarded as the rules say ({{ $labels.kind }}); see its log"

      - alert: WeirInternalFault
        expr: increase(weir_faults_total[15m]) > 0
          or (weir_faults_total > 0 unless weir_faults_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: an agent error in Weir made calls fail open; see its log"
