# Alerts show at port 9093 and go nowhere else until you give the receivers a
# pagerduty_configs, slack_configs or email_configs section.
route:
  receiver: team
  group_by: [alertname, agent]
  routes:
    # One incident is one page, at once.
    - matchers: [alertname="WhoaskedIncident"]
      receiver: on-call
      group_by: [id]
      group_wait: 0s
    - matchers: [alertname="WhoaskedApproval"]
      group_by: [id]
      group_wait: 0s
    - matchers: [severity="critical"]
      receiver: on-call

# A service that is down explains why its agents are silent.
inhibit_rules:
  - source_matchers: [alertname="WhoaskedDown"]
    target_matchers: [alertname="WhoaskedAgentSilent"]

receivers:
  - name: on-call
  - name: team
