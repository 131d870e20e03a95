# The health of whoasked itself. Incidents reach Alertmanager directly.
groups:
  - name: whoasked
    rules:
      - alert: WhoaskedDown
        expr: up{job="whoasked"} == 0 or absent(up{job="whoasked"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: whoasked does not answer. Guarded tools do not run without it.}

      - alert: WhoaskedNotReady
        expr: whoasked_ready == 0 or whoasked_streams_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: whoasked cannot take events or answer checks. GET /readyz says why.}

      - alert: WhoaskedStoreDown
        expr: whoasked_store_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: ClickHouse does not answer. Records wait in the journal until it is full.}

      - alert: WhoaskedStoreBehind
        expr: max(whoasked_backlog_seconds{follower="store"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The audit log in ClickHouse is over five minutes behind.}

      - alert: WhoaskedAlertsBehind
        expr: max by (follower) (whoasked_backlog_seconds{follower=~"alerts-.*"}) > 120
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.follower }} is not getting its alerts. Try whoasked alerts test."}

      - alert: WhoaskedAlertsDropped
        expr: sum by (receiver) (increase(whoasked_alert_deliveries_total{result="dropped"}[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.receiver }} refused an alert for good. See whoasked incidents."}

      - alert: WhoaskedStreamFilling
        expr: max by (stream) (whoasked_stream_bytes / whoasked_stream_limit_bytes) > 0.8
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.stream }} is over 80% full. Once it is full, events are refused."}

      - alert: WhoaskedLagging
        expr: sum(whoasked_consumer_lag_messages) > 10000
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Events arrive faster than they are judged. Add a worker.}

      - alert: WhoaskedGateSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(whoasked_gate_latency_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 1% of checks take more than a second.}

      - alert: WhoaskedEventsRefused
        expr: sum(increase(whoasked_events_total{type="refused"}[15m])) > 10
        labels: {severity: warning}
        annotations: {summary: "Events are being refused. GET /v1/events?type=refused says why."}

      - alert: WhoaskedAgentFlooding
        expr: sum by (agent) (increase(whoasked_flood_refusals_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.agent }} keeps publishing more than may wait."}

      - alert: WhoaskedConfigBroken
        expr: whoasked_config_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The changed configuration is not in force. Run whoasked config check.}

      - alert: WhoaskedTokenEnding
        expr: max(whoasked_tokens{state="ending"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: A token will soon expire. Run whoasked token list.}

      # An agent that stops reporting may be running unguarded. Looking back over a
      # range outlasts a restart. Only agents that were active in most of the six
      # hours before count, so that an occasional one does not alert each time it rests.
      - alert: WhoaskedAgentSilent
        expr: |
          time() - max by (agent) (max_over_time(whoasked_agent_last_event_timestamp_seconds[12h])) > 3600
          and on (agent)
          avg_over_time((time() - max by (agent) (whoasked_agent_last_event_timestamp_seconds) < bool 1800)[6h:5m] offset 1h) > 0.5
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.agent }} was busy and has published nothing for an hour."}
