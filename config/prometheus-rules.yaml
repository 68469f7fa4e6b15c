# Alert rules for Prometheus. They expect the agents to be scraped under `job_name: lwagent`.
groups:
  - name: lwagent-machines
    rules:
      # The agent has timed these already, so they need no `for`. They outlast a machine's stop,
      # and end when someone acknowledges or shelves them. `severity` is `warning` or `alarm`.
      - alert: MachineFault
        expr: lwagent_open_alarms{state="unacknowledged", fault!="sensor_fault"} > 0
        annotations:
          summary: "{{ $labels.machine }}/{{ $labels.point }}: {{ $labels.fault }}"
          description: "See the evidence, and acknowledge it, on the page of {{ $labels.instance }}."

      - alert: SensorFault
        expr: lwagent_open_alarms{state="unacknowledged", fault="sensor_fault"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.machine }}/{{ $labels.point }} is not being watched"
          description: Check the sensor and its cable.

  - name: lwagent-agents
    rules:
      - alert: AgentDown
        expr: up{job="lwagent"} == 0
        for: 2m
        labels: {severity: alarm}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Check the board's power and network, and its lwagent service.

      - alert: AgentStalled
        expr: max without (machine, point) (lwagent_state_age_seconds) > 60
        labels: {severity: alarm}
        annotations:
          summary: "{{ $labels.instance }} has stopped giving verdicts"
          description: Read its log, and restart it.

      - alert: AgentDropsSamples
        expr: increase(lwagent_dropped_samples_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing samples"
          description: The board is overloaded, or a sensor's link is poor.

      - alert: AgentLostBroker
        expr: lwagent_broker_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no connection to its broker"
          description: Its log says why. It goes on watching, and keeps its events.

      - alert: AgentCannotPublish
        expr: lwagent_outbox_messages > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds events that its broker has not taken"
          description: Its log says why. They are sent when the broker is back.

      - alert: AgentStoreDegraded
        expr: lwagent_store_degraded == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot save its history"
          description: Its disk is full or failing. Its page says which.
