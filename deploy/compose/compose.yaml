# Start with ./up.sh, which writes the passwords into .env. Ports are published on loopback only.
name: whoasked

services:
  whoasked:
    build: ../..
    command: [serve, --data, /data, --config, /etc/whoasked/whoasked.yaml, --http, "0.0.0.0:7480", --allow-plaintext]
    environment:
      WHOASKED_NATS_PASSWORD: ${WHOASKED_NATS_PASSWORD:?run ./up.sh}
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run ./up.sh}
    volumes:
      - whoasked:/data
      - ./whoasked.yaml:/etc/whoasked/whoasked.yaml:ro
    ports: ["127.0.0.1:7480:7480"]
    depends_on:
      nats: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
    restart: unless-stopped

  nats:
    image: nats:2.15-alpine
    command: [--config, /etc/nats/whoasked.conf, --http_port, "8222"]
    environment:
      WHOASKED_NATS_DIR: /data
      WHOASKED_NATS_KEY: ${WHOASKED_NATS_KEY:?run ./up.sh}
      WHOASKED_NATS_PASSWORD: ${WHOASKED_NATS_PASSWORD:?run ./up.sh}
    volumes:
      - nats:/data
      - ../nats/whoasked.conf:/etc/nats/whoasked.conf:ro
      - ./accounts.conf:/etc/nats/accounts.conf:ro
    ports: ["127.0.0.1:4222:4222"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 3s
      retries: 40
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_DB: whoasked
      CLICKHOUSE_USER: whoasked
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run ./up.sh}
    volumes:
      - clickhouse:/var/lib/clickhouse
    ulimits: {nofile: 262144}
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 3s
      retries: 40
    restart: unless-stopped

  grafana:
    build: {context: ../.., dockerfile: deploy/compose/grafana.Dockerfile}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./up.sh}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run ./up.sh}
      WHOASKED_URL: http://whoasked:7480
      WHOASKED_PUBLIC_URL: http://localhost:7480
      WHOASKED_TOKEN: ${GRAFANA_VIEWER_TOKEN:-}
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana-prometheus.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [whoasked, prometheus]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - prometheus:/prometheus
      - ../prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yml:/etc/prometheus/rules.yml:ro
    secrets: [{source: viewer, target: /etc/prometheus/whoasked.token}]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    volumes:
      - alertmanager:/alertmanager
      - ../alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
    ports: ["127.0.0.1:9093:9093"]
    restart: unless-stopped

secrets:
  viewer: {environment: GRAFANA_VIEWER_TOKEN}

volumes:
  whoasked:
  nats:
  clickhouse:
  grafana:
  prometheus:
  alertmanager:
