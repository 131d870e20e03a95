# Each rule fires once for each agent, and goes to Grafana's default notification policy.
apiVersion: 1
groups:
  - name: whoasked
    folder: whoasked
    interval: 1m
    rules:
      - uid: whoasked-ran-anyway
        title: A stopped call ran anyway
        for: 0s
        labels: {severity: critical}
        annotations:
          summary: "The host of {{ $labels.agent }} ran a call that the gate had stopped in the last hour."
        condition: B
        noDataState: NoData
        execErrState: Error
        data:
          - refId: A
            datasourceUid: whoasked
            relativeTimeRange: {from: 3600, to: 0}
            model: {refId: A, queryType: counts, fate: ran anyway, by: [agent], limit: 1000}
          - &any
            refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {refId: B, type: math, expression: $A > 0}

      - uid: whoasked-critical-incident
        title: A critical incident is open
        for: 0s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.agent }} has a critical incident that nobody has closed."
        condition: B
        noDataState: NoData
        execErrState: Error
        data:
          - refId: A
            datasourceUid: whoasked
            relativeTimeRange: {from: 600, to: 0}
            model: {refId: A, queryType: counts, of: incidents, severity: critical, by: [agent], limit: 1000}
          - *any

      - uid: whoasked-waiting
        title: Calls are waiting for a person
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} has had calls waiting for approval for five minutes."
        condition: B
        noDataState: NoData
        execErrState: Error
        data:
          - refId: A
            datasourceUid: whoasked
            relativeTimeRange: {from: 3600, to: 0}
            model: {refId: A, queryType: counts, fate: waiting, by: [agent], limit: 1000}
          - *any
