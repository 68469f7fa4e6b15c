# For `promtool test rules`.
rule_files: [../../config/prometheus-rules.yaml]
tests:
  - name: nothing fires on a sound agent, a short outage or an acknowledged alarm
    interval: 1m
    input_series:
      - {series: 'up{job="lwagent", instance="a"}', values: 1 0 1+0x30}
      - {series: 'up{job="other", instance="b"}', values: 0+0x32}
      - {series: 'lwagent_state_age_seconds{instance="a", machine="fan", point="end"}', values: 1+0x32}
      - {series: 'lwagent_dropped_samples_total{instance="a"}', values: 0 0 500+0x30}
      - {series: 'lwagent_outbox_messages{instance="a"}', values: 0 3 3 0+0x29}
      - {series: 'lwagent_broker_connected{instance="a"}', values: 1 0 0 1+0x29}
      - {series: 'lwagent_store_degraded{instance="a"}', values: 0+0x32}
      - {series: 'lwagent_open_alarms{state="acknowledged", fault="ball"}', values: 1+0x32}
      - {series: 'lwagent_open_alarms{state="shelved", fault="sensor_fault"}', values: 1+0x32}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: each trouble fires its own alert
    interval: 1m
    input_series:
      - {series: 'up{job="lwagent", instance="a"}', values: 0+0x30}
      - {series: 'lwagent_state_age_seconds{instance="b", machine="fan", point="one"}', values: 0+60x30}
      - {series: 'lwagent_state_age_seconds{instance="b", machine="fan", point="two"}', values: 0+60x30}
      - {series: 'lwagent_dropped_samples_total{instance="c"}', values: 0+100x30}
      - {series: 'lwagent_outbox_messages{instance="d"}', values: 3+0x30}
      - {series: 'lwagent_broker_connected{instance="h"}', values: 0+0x30}
      - {series: 'lwagent_store_degraded{instance="e"}', values: 1+0x30}
      - {series: 'lwagent_open_alarms{instance="f", state="unacknowledged", fault="ball"}', values: 1+0x30}
      - {series: 'lwagent_open_alarms{instance="g", state="unacknowledged", fault="sensor_fault"}', values: 1+0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="AgentDown", instance="a"}', value: 1}
          - {labels: '{alertname="AgentStalled", instance="b"}', value: 1}
          - {labels: '{alertname="AgentDropsSamples", instance="c"}', value: 1}
          - {labels: '{alertname="AgentCannotPublish", instance="d"}', value: 1}
          - {labels: '{alertname="AgentStoreDegraded", instance="e"}', value: 1}
          - {labels: '{alertname="MachineFault", instance="f"}', value: 1}
          - {labels: '{alertname="SensorFault", instance="g"}', value: 1}
          - {labels: '{alertname="AgentLostBroker", instance="h"}', value: 1}
