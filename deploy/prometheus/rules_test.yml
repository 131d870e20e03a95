# Each rule is quiet at one time and fires at another. Run: promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="whoasked"}', values: 1x4 0x10}
    alert_rule_test:
      - {alertname: WhoaskedDown, eval_time: 6m}
      - alertname: WhoaskedDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: whoasked}
            exp_annotations: {summary: "whoasked does not answer. Guarded tools do not run without it."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_ready', values: 1x4 0x10}
    alert_rule_test:
      - {alertname: WhoaskedNotReady, eval_time: 6m}
      - alertname: WhoaskedNotReady
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "whoasked cannot take events or answer checks. GET /readyz says why."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_store_up', values: 1x4 0x10}
    alert_rule_test:
      - {alertname: WhoaskedStoreDown, eval_time: 8m}
      - alertname: WhoaskedStoreDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "ClickHouse does not answer. Records wait in the journal until it is full."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_backlog_seconds{follower="store"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: WhoaskedStoreBehind, eval_time: 9m}
      - alertname: WhoaskedStoreBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The audit log in ClickHouse is over five minutes behind."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_backlog_seconds{follower="alerts-slack"}', values: 0+60x20}
      - {series: 'whoasked_backlog_seconds{follower="store"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: WhoaskedAlertsBehind, eval_time: 3m}
      - alertname: WhoaskedAlertsBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, follower: alerts-slack}
            exp_annotations: {summary: "alerts-slack is not getting its alerts. Try whoasked alerts test."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_alert_deliveries_total{receiver="slack",result="dropped"}', values: 0x4 1x10}
      - {series: 'whoasked_alert_deliveries_total{receiver="slack",result="failed"}', values: 0+1x15}
    alert_rule_test:
      - {alertname: WhoaskedAlertsDropped, eval_time: 4m}
      - alertname: WhoaskedAlertsDropped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, receiver: slack}
            exp_annotations: {summary: "slack refused an alert for good. See whoasked incidents."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_stream_bytes{stream="JOURNAL"}', values: 10x9 90x10}
      - {series: 'whoasked_stream_limit_bytes{stream="JOURNAL"}', values: 100x20}
    alert_rule_test:
      - {alertname: WhoaskedStreamFilling, eval_time: 9m}
      - alertname: WhoaskedStreamFilling
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, stream: JOURNAL}
            exp_annotations: {summary: "JOURNAL is over 80% full. Once it is full, events are refused."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_consumer_lag_messages', values: 0+2000x30}
    alert_rule_test:
      - {alertname: WhoaskedLagging, eval_time: 10m}
      - alertname: WhoaskedLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events arrive faster than they are judged. Add a worker."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_gate_latency_seconds_bucket{le="0.008"}', values: 0+100x14 1400x20}
      - {series: 'whoasked_gate_latency_seconds_bucket{le="4.096"}', values: 0+100x35}
      - {series: 'whoasked_gate_latency_seconds_bucket{le="+Inf"}', values: 0+100x35}
    alert_rule_test:
      - {alertname: WhoaskedGateSlow, eval_time: 14m}
      - alertname: WhoaskedGateSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over 1% of checks take more than a second."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_events_total{type="refused"}', values: 0x9 0+5x10}
    alert_rule_test:
      - {alertname: WhoaskedEventsRefused, eval_time: 9m}
      - alertname: WhoaskedEventsRefused
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events are being refused. GET /v1/events?type=refused says why."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_flood_refusals_total{agent="mail-bot"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: WhoaskedAgentFlooding, eval_time: 5m}
      - alertname: WhoaskedAgentFlooding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, agent: mail-bot}
            exp_annotations: {summary: "mail-bot keeps publishing more than may wait."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_config_reload_ok', values: 1x4 0x10}
    alert_rule_test:
      - {alertname: WhoaskedConfigBroken, eval_time: 8m}
      - alertname: WhoaskedConfigBroken
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The changed configuration is not in force. Run whoasked config check."}

  - interval: 1m
    input_series:
      - {series: 'whoasked_tokens{state="valid"}', values: 3x90}
      - {series: 'whoasked_tokens{state="ending"}', values: 0x10 1x80}
    alert_rule_test:
      - {alertname: WhoaskedTokenEnding, eval_time: 65m}
      - alertname: WhoaskedTokenEnding
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A token will soon expire. Run whoasked token list."}

  # The series of "stopped" ends, as it does when the service restarts.
  - interval: 1m
    input_series:
      - {series: 'whoasked_agent_last_event_timestamp_seconds{agent="steady"}', values: 0+60x500}
      - {series: 'whoasked_agent_last_event_timestamp_seconds{agent="occasional"}', values: 0x500}
      - {series: 'whoasked_agent_last_event_timestamp_seconds{agent="stopped"}', values: 0+60x360 21600x20}
    alert_rule_test:
      - {alertname: WhoaskedAgentSilent, eval_time: 6h50m}
      - alertname: WhoaskedAgentSilent
        eval_time: 7h10m
        exp_alerts:
          - exp_labels: {severity: warning, agent: stopped}
            exp_annotations: {summary: "stopped was busy and has published nothing for an hour."}
