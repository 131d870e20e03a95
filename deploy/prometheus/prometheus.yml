global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # The rules expect this job's name. List every worker.
  - job_name: whoasked
    # A viewer's token. Without it the metrics name no agent.
    authorization: {credentials_file: whoasked.token}
    static_configs:
      - targets: ["whoasked:7480"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
