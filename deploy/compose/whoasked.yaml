public_url: http://localhost:7480
nats:
  url: nats://nats:4222
  user: whoasked.core
  password_env: WHOASKED_NATS_PASSWORD
clickhouse:
  dsn: clickhouse://whoasked@clickhouse:9000/whoasked
  password_env: CLICKHOUSE_PASSWORD
alerts:
  - {type: alertmanager, url: "http://alertmanager:9093"}
