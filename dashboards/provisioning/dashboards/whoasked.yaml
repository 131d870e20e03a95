apiVersion: 1
providers:
  - name: whoasked
    folder: whoasked
    type: file
    options:
      path: /etc/grafana/dashboards/whoasked
