# Prometheus alerts for leafd. List this file under rule_files, and name the scrape job "leafd".
# "critical" means that callers fail or soon will. "warning" can wait for working hours.
groups:
  - name: leafd
    rules:
      - alert: LeafNodeDown
        expr: up{job="leafd"} == 0 or leaf_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped, or is not ready."

      - alert: LeafStoreDown
        expr: leaf_store_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost its store, and serves from its buffers."

      - alert: LeafRequestsFailing
        expr: increase(leaf_errors_total{code=~"unavailable|overloaded|exhausted|wrong_mode"}[2m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps answering {{ $labels.code }}."

      - alert: LeafTagFailing
        # The window bridges the pauses of a caller who asks seldom.
        expr: max_over_time(leaf_tag_failing[1m]) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing requests for {{ $labels.tag }}."

      - alert: LeafTagStopped
        expr: max by (job, tag) (leaf_tag_stopped) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.tag }} is stopped, as its rule is bad or has been edited."

      - alert: LeafIdSpaceEnding
        # A counter that its callers have left stops rising, and is then only a warning.
        expr: >-
          max by (job, tag, digits)
          (leaf_tag_space_used_ratio >= 0.95 and delta(leaf_tag_space_used_ratio[1d]) > 0)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.tag }} is in use, and {{ $value | humanizePercentage }} of its IDs are gone."

      - alert: LeafStoreLostCommits
        # The second half catches a repair made at start-up, before the first scrape.
        expr: >-
          increase(leaf_repairs_total[1h]) > 0
          or (leaf_repairs_total > 0 and time() - leaf_start_time_seconds < 3600)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} found that the store lost commits. Look for repeated IDs."

      - alert: LeafStoreInDoubt
        expr: max by (job) (leaf_store_in_doubt) == 1
        labels: {severity: critical}
        annotations:
          summary: "The store may be a restored backup. Counters fail until leafctl store resume."

      - alert: LeafStoreHeld
        expr: leaf_store_held == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Reservations by {{ $labels.instance }} are still held after a change of database."

      - alert: LeafStoresDiffer
        expr: count by (job) (count by (job, identity) (leaf_store_info)) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The nodes of {{ $labels.job }} use {{ $value }} stores, whose IDs may repeat."

      - alert: LeafStoreAtRisk
        expr: max by (job, risk) (leaf_store_at_risk) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The database could lose commits, as they are {{ $labels.risk }}."

      - alert: LeafNodeSilent
        expr: min by (job) (leaf_store_nodes{state="silent"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The store lists nodes that fell silent without stopping: {{ $value }}."

      - alert: LeafNoSnowflakeWorker
        expr: leaf_snowflake_worker < 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no snowflake worker."

      - alert: LeafRunwayShort
        expr: leaf_tag_runway_seconds < 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tag }} on {{ $labels.instance }} would not outlast a minute's outage."

      - alert: LeafIdSpaceLow
        expr: max by (job, tag, digits) (leaf_tag_space_used_ratio) >= 0.8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tag }} has used {{ $value | humanizePercentage }} of its IDs."

      - alert: LeafLastIdNear
        # The wait lets the trend outweigh a restart's reservations.
        expr: min by (job, tag) (predict_linear(leaf_tag_ids_left[1d], 30 * 86400)) < 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "At the last day's rate, {{ $labels.tag }} reaches its last ID within 30 days."

      - alert: LeafSnowflakeLayoutEnding
        expr: min by (job) (leaf_snowflake_layout_left_seconds) < 365 * 86400
        labels: {severity: warning}
        annotations:
          summary: "Snowflake IDs run out in {{ $value | humanizeDuration }}."

      - alert: LeafClockSkew
        expr: abs(leaf_clock_skew_seconds) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} was stepped, so the times in IDs are off."

      - alert: LeafReservationsSlow
        expr: histogram_quantile(0.9, rate(leaf_reservation_duration_seconds_bucket[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Reservations by {{ $labels.instance }} take over half a second."

      - alert: LeafConnectionsNearLimit
        expr: sum without (protocol) (leaf_connections) > 0.8 * leaf_connections_limit
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has over 80% of the connections that it allows."
