# Grafana with the whoasked data source and dashboards. The context is the repository's root.
FROM golang:1.26-bookworm AS go

FROM node:22-bookworm AS plugin
COPY --from=go /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
WORKDIR /src
COPY . .
RUN dashboards/build.sh

FROM grafana/grafana:12.4.10
# The default folder for plugins lies in the data volume, which would hide a newer build.
ENV GF_PATHS_PLUGINS=/opt/grafana-plugins \
    GF_PLUGINS_PREINSTALL_DISABLED=true \
    GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS=whoasked-audit-datasource \
    GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH=/etc/grafana/dashboards/whoasked/whoasked-overview.json
COPY --from=plugin /src/dist/whoasked-audit-datasource /opt/grafana-plugins/whoasked-audit-datasource
COPY dashboards/provisioning /etc/grafana/provisioning
COPY dashboards/json /etc/grafana/dashboards/whoasked
