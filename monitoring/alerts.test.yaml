# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: every alert but that for a shard fires on its condition
    interval: 1m
    input_series:
      - {series: 'weir_breaker_state{job="j", rule="r", state="open"}', values: 1x20}
      - {series: 'weir_decisions_total{job="j", rule="r", outcome="allowed"}', values: 0+100x20}
      - {series: 'weir_decisions_total{job="j", rule="r", outcome="refused"}', values: 0+100x20}
      - {series: weir_redis_up, values: 0x20}
      - {series: weir_last_reload_successful, values: 0x20}
      - {series: 'weir_rules_info{app="x", instance="1", sha256="a"}', values: 1x20}
      - {series: 'weir_rules_info{app="x", instance="2", sha256="b"}', values: 1x20}
      - {series: weir_in_use_key_evictions_total, values: 0+5x20}
      - {series: weir_redis_outages_total, values: 0+1x20}
      - {series: weir_redis_full, values: 1x20}
      - {series: weir_redis_evictions_total, values: 0+5x20}
      - {series: weir_faults_total, values: 0+1x20}
      - {series: 'weir_coverage_gaps{kind="unknown_server"}', values: 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 20m, exp_samples: [{value: 11}]}

  - name: alerts fire for a breaker that is half-open at every scrape, and for an agent error at start-up
    interval: 1m
    input_series:
      - {series: 'weir_breaker_state{rule="r", state="half_open"}', values: 1x10}
      - {series: 'weir_breaker_transitions_total{rule="r", state="open"}', values: 0+5x10}
      - {series: weir_faults_total, values: 1x10}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 10m, exp_samples: [{value: 2}]}

  - name: three outages that no scrape sees fire an alert, which ends 15 min later
    interval: 1m
    input_series:
      - {series: 'weir_redis_up{instance="a"}', values: 1x40}
      - {series: 'weir_redis_outages_total{instance="a"}', values: 0x15 1 2 3x22}
    alert_rule_test:
      - {alertname: WeirRedisOutagesFrequent, eval_time: 17m, exp_alerts: []}
      - alertname: WeirRedisOutagesFrequent
        eval_time: 18m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: a has had 3 Redis outages in 15 min; see its log}
      - {alertname: WeirRedisOutagesFrequent, eval_time: 35m, exp_alerts: []}

  - name: one eviction fires its alert, and a restart that resets the counter does not
    interval: 1m
    input_series:
      - {series: weir_redis_evictions_total, values: 0x4 1x20 0x15}
      - {series: weir_in_use_key_evictions_total, values: 0x4 1x20 0x15}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 5m, exp_samples: [{value: 2}]}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: an unavailable shard fires its alert, but a brief outage or a full Redis does not
    interval: 1m
    input_series:
      - {series: 'weir_on_failure_decisions_total{instance="shard", rule="r"}', values: 0+9x20}
      - {series: 'weir_redis_up{instance="shard"}', values: 1x20}
      - {series: 'weir_redis_full{instance="shard"}', values: 0x20}
      - {series: 'weir_on_failure_decisions_total{instance="brief", rule="r"}', values: 0x4 9x15}
      - {series: 'weir_redis_up{instance="brief"}', values: 1x20}
      - {series: 'weir_redis_full{instance="brief"}', values: 0x20}
      - {series: 'weir_on_failure_decisions_total{instance="full", rule="r"}', values: 0+9x20}
      - {series: 'weir_redis_up{instance="full"}', values: 1x20}
      - {series: 'weir_redis_full{instance="full"}', values: 1x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="WeirRedisShardUnavailable", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{instance="shard"}', value: 1}]

  - name: rules files are compared within a service, although services share a job
    interval: 1m
    input_series:
      - {series: 'weir_rules_info{job="pods", app="cart", instance="1", sha256="a"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", app="cart", instance="2", sha256="a"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", app="shop", instance="3", sha256="b"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", app="shop", instance="4", sha256="c"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", app="cart", namespace="staging", instance="5", sha256="d"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", instance="6", sha256="e"}', values: 1x30}
      - {series: 'weir_rules_info{job="pods", instance="7", sha256="f"}', values: 1x30}
    alert_rule_test:
      - alertname: WeirRulesDiffer
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: pods, app: shop, severity: warning}
            exp_annotations: {summary: "shop: instances run different rules files"}

  - name: with no service label, an instance that misses a change fires the alert until it has the change
    interval: 1m
    input_series:
      - {series: 'weir_rules_info{job="j", instance="1", sha256="old"}', values: 1x4 stale}
      - {series: 'weir_rules_info{job="j", instance="1", sha256="new"}', values: _x5 1x45}
      - {series: 'weir_rules_info{job="j", instance="2", sha256="old"}', values: 1x29 stale}
      - {series: 'weir_rules_info{job="j", instance="2", sha256="new"}', values: _x30 1x20}
      - {series: 'weir_rules_info{job="j", instance="3", sha256="other-service"}', values: 1x50}
    alert_rule_test:
      - {alertname: WeirRulesDiffer, eval_time: 19m, exp_alerts: []}
      - alertname: WeirRulesDiffer
        eval_time: 21m
        exp_alerts:
          - exp_labels: {job: j, severity: warning}
            exp_annotations: {summary: "j: instances run different rules files"}
      - {alertname: WeirRulesDiffer, eval_time: 31m, exp_alerts: []}

  - name: an open breaker fires its alert only if its rule is enforced
    interval: 1m
    input_series:
      - {series: 'weir_breaker_state{rule="shadow", state="open"}', values: 1x10}
      - {series: 'weir_breaker_transitions_total{rule="shadow", state="open"}', values: 0+1x10}
      - {series: 'weir_enforced_ratio{rule="shadow"}', values: 0x10}
      - {series: 'weir_breaker_state{rule="partial", state="open"}', values: 1x10}
      - {series: 'weir_enforced_ratio{rule="partial"}', values: 0.1x10}
    promql_expr_test:
      - expr: count by (rule) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{rule="partial"}', value: 1}]

  - name: no alert fires on a healthy service whose half-open breaker has had no call
    interval: 1m
    input_series:
      - {series: 'weir_breaker_state{rule="r", state="half_open"}', values: 1x20}
      - {series: 'weir_breaker_transitions_total{rule="r", state="open"}', values: 1x20}
      - {series: 'weir_decisions_total{rule="r", outcome="allowed"}', values: 0+10000x20}
      - {series: 'weir_decisions_total{rule="r", outcome="refused"}', values: 0+100x20}
      - {series: weir_redis_up, values: 1x20}
      - {series: weir_last_reload_successful, values: 1x20}
      - {series: 'weir_rules_info{sha256="a"}', values: 1x20}
      - {series: weir_key_evictions_total, values: 0+5x20}
      - {series: weir_in_use_key_evictions_total, values: 5x20}
      - {series: weir_redis_outages_total, values: 4x10 5x3 6x5}
      - {series: weir_redis_full, values: 0x20}
      - {series: weir_redis_evictions_total, values: 5x20}
      - {series: weir_faults_total, values: 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
