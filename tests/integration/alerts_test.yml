# For `promtool test rules`. Beside the series that must fire, a case has ones that must not.
rule_files: [../../conf/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="leafd",instance="a"}'
        values: 0x30
      - series: 'up{job="leafd",instance="b"}'
        values: 1x30
      - series: 'leaf_ready{job="leafd",instance="b"}'
        values: 1x8 0 1x20
    alert_rule_test:
      - alertname: LeafNodeDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "a cannot be scraped, or is not ready."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_up{job="leafd",instance="a"}'
        values: 1x7 0x20
      - series: 'leaf_store_up{job="leafd",instance="b"}'
        values: 1x9 0
    alert_rule_test:
      - alertname: LeafStoreDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "a has lost its store, and serves from its buffers."}

  - interval: 1m
    input_series:
      - series: 'leaf_errors_total{job="leafd",instance="a",code="unavailable"}'
        values: 0+5x30
      - series: 'leaf_errors_total{job="leafd",instance="a",code="unknown_tag"}'
        values: 0+5x30
      - series: 'leaf_errors_total{job="leafd",instance="b",code="unavailable"}'
        values: 0x9 1x20
    alert_rule_test:
      - alertname: LeafRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a, code: unavailable}
            exp_annotations: {summary: "a keeps answering unavailable."}

  - interval: 15s
    input_series:
      - series: 'leaf_tag_failing{job="leafd",instance="a",tag="seldom"}'
        values: 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0
      - series: 'leaf_tag_failing{job="leafd",instance="a",tag="once"}'
        values: 0x10 1 0x6
    alert_rule_test:
      - alertname: LeafTagFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a, tag: seldom}
            exp_annotations: {summary: "a keeps refusing requests for seldom."}

  - interval: 1m
    input_series:
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="a",tag="coupons",digits="8"}'
        values: 0.9x5 0.99x30
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="a",tag="left",digits="8"}'
        values: 1x30
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="a",tag="roomy"}'
        values: 0.5+0.01x30
    alert_rule_test:
      - alertname: LeafIdSpaceEnding
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, tag: coupons, digits: "8"}
            exp_annotations: {summary: "coupons is in use, and 99% of its IDs are gone."}

  - interval: 1m
    input_series:
      - series: 'leaf_repairs_total{job="leafd",instance="a"}'
        values: 0x100 1x30
      - series: 'leaf_repairs_total{job="leafd",instance="b"}'
        values: 1x130
      - series: 'leaf_start_time_seconds{job="leafd",instance="b"}'
        values: 0x130
    alert_rule_test:
      - alertname: LeafStoreLostCommits
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "a found that the store lost commits. Look for repeated IDs."}

  - interval: 1m
    input_series:
      - series: 'leaf_repairs_total{job="leafd",instance="a"}'
        values: 1x30
      - series: 'leaf_start_time_seconds{job="leafd",instance="a"}'
        values: 0x30
    alert_rule_test:
      - alertname: LeafStoreLostCommits
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "a found that the store lost commits. Look for repeated IDs."}

  - interval: 1m
    input_series:
      - series: 'leaf_snowflake_worker{job="leafd",instance="a"}'
        values: -1x30
      - series: 'leaf_snowflake_worker{job="leafd",instance="b"}'
        values: 0x30
    alert_rule_test:
      - alertname: LeafNoSnowflakeWorker
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "a has no snowflake worker."}

  - interval: 1m
    input_series:
      - series: 'leaf_tag_runway_seconds{job="leafd",instance="a",tag="orders"}'
        values: 20x30
      - series: 'leaf_tag_runway_seconds{job="leafd",instance="a",tag="warming"}'
        values: 5x10 600x20
    alert_rule_test:
      - alertname: LeafRunwayShort
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, instance: a, tag: orders}
            exp_annotations: {summary: "orders on a would not outlast a minute's outage."}

  - interval: 1m
    input_series:
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="a",tag="coupons",digits="8"}'
        values: 0.85x30
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="b",tag="coupons",digits="8"}'
        values: 0.85x30
      - series: 'leaf_tag_space_used_ratio{job="leafd",instance="a",tag="coupons"}'
        values: 0.7x30
    alert_rule_test:
      - alertname: LeafIdSpaceLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, tag: coupons, digits: "8"}
            exp_annotations: {summary: "coupons has used 85% of its IDs."}

  - interval: 1m
    input_series:
      - series: 'leaf_snowflake_layout_left_seconds{job="leafd",instance="a"}'
        values: 8640000x30
      - series: 'leaf_snowflake_layout_left_seconds{job="other"}'
        values: 1600000000x30
    alert_rule_test:
      - alertname: LeafSnowflakeLayoutEnding
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd}
            exp_annotations: {summary: "Snowflake IDs run out in 100d 0h 0m 0s."}

  - interval: 1m
    input_series:
      - series: 'leaf_clock_skew_seconds{job="leafd",instance="a"}'
        values: -60x30
      - series: 'leaf_clock_skew_seconds{job="leafd",instance="b"}'
        values: 1x30
    alert_rule_test:
      - alertname: LeafClockSkew
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, instance: a}
            exp_annotations: {summary: "The clock of a was stepped, so the times in IDs are off."}

  - interval: 1m
    input_series:
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="a",le="0.5"}'
        values: 0+1x30
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="a",le="1"}'
        values: 0+9x30
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="a",le="+Inf"}'
        values: 0+9x30
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="b",le="0.5"}'
        values: 0+9x30
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="b",le="1"}'
        values: 0+9x30
      - series: 'leaf_reservation_duration_seconds_bucket{job="leafd",instance="b",le="+Inf"}'
        values: 0+9x30
    alert_rule_test:
      - alertname: LeafReservationsSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, instance: a}
            exp_annotations: {summary: "Reservations by a take over half a second."}

  - interval: 1m
    input_series:
      - series: 'leaf_connections{job="leafd",instance="a",protocol="http"}'
        values: 50x30
      - series: 'leaf_connections{job="leafd",instance="a",protocol="redis"}'
        values: 40x30
      - series: 'leaf_connections_limit{job="leafd",instance="a"}'
        values: 100x30
      - series: 'leaf_connections{job="leafd",instance="b",protocol="http"}'
        values: 50x30
      - series: 'leaf_connections_limit{job="leafd",instance="b"}'
        values: 100x30
    alert_rule_test:
      - alertname: LeafConnectionsNearLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, instance: a}
            exp_annotations: {summary: "a has over 80% of the connections that it allows."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_in_doubt{job="leafd",instance="a"}'
        values: 1x30
      - series: 'leaf_store_in_doubt{job="other",instance="c"}'
        values: 0x30
    alert_rule_test:
      - alertname: LeafStoreInDoubt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd}
            exp_annotations: {summary: "The store may be a restored backup. Counters fail until leafctl store resume."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_held{job="leafd",instance="a"}'
        values: 1x30
      - series: 'leaf_store_held{job="leafd",instance="b"}'
        values: 0x19 1
    alert_rule_test:
      - alertname: LeafStoreHeld
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a}
            exp_annotations: {summary: "Reservations by a are still held after a change of database."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_info{job="leafd",instance="a",identity="aa"}'
        values: 1x30
      - series: 'leaf_store_info{job="leafd",instance="b",identity="bb"}'
        values: 1x30
      - series: 'leaf_store_info{job="other",instance="c",identity="cc"}'
        values: 1x30
      - series: 'leaf_store_info{job="other",instance="d",identity="cc"}'
        values: 1x30
    alert_rule_test:
      - alertname: LeafStoresDiffer
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd}
            exp_annotations: {summary: "The nodes of leafd use 2 stores, whose IDs may repeat."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_at_risk{job="leafd",instance="a",risk="unflushed"}'
        values: 1x30
      - series: 'leaf_store_at_risk{job="leafd",instance="a",risk="asynchronous"}'
        values: 0x30
    alert_rule_test:
      - alertname: LeafStoreAtRisk
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, risk: unflushed}
            exp_annotations: {summary: "The database could lose commits, as they are unflushed."}

  - interval: 1m
    input_series:
      - series: 'leaf_store_nodes{job="leafd",instance="a",state="silent"}'
        values: 2x30
      - series: 'leaf_store_nodes{job="other",instance="c",state="stopped"}'
        values: 3x30
    alert_rule_test:
      - alertname: LeafNodeSilent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd}
            exp_annotations: {summary: "The store lists nodes that fell silent without stopping: 2."}

  - interval: 1m
    input_series:
      - series: 'leaf_tag_stopped{job="leafd",instance="a",tag="edited"}'
        values: 1x10
      - series: 'leaf_tag_stopped{job="leafd",instance="b",tag="edited",digits="12"}'
        values: 1x10
      - series: 'leaf_tag_stopped{job="leafd",instance="a",tag="mended"}'
        values: 1x5 0x5
      - series: 'leaf_errors_total{job="leafd",instance="a",code="wrong_mode"}'
        values: 0+5x10
    alert_rule_test:
      - alertname: LeafTagStopped
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, tag: edited}
            exp_annotations: {summary: "edited is stopped, as its rule is bad or has been edited."}
      - alertname: LeafRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leafd, instance: a, code: wrong_mode}
            exp_annotations: {summary: "a keeps answering wrong_mode."}

  # Half of a 32-bit column is left, for 20 days in one case and 70 in the other.
  - interval: 2m
    input_series:
      - series: 'leaf_tag_ids_left{job="leafd",instance="a",tag="busy"}'
        values: 1000000000-70000x150
      - series: 'leaf_tag_ids_left{job="leafd",instance="a",tag="steady"}'
        values: 1000000000-20000x150
      - series: 'leaf_tag_ids_left{job="leafd",instance="a",tag="restarted"}'
        values: 1000000000 999000000x150
    alert_rule_test:
      - alertname: LeafLastIdNear
        eval_time: 4h
        exp_alerts:
          - exp_labels: {severity: warning, job: leafd, tag: busy}
            exp_annotations: {summary: "At the last day's rate, busy reaches its last ID within 30 days."}
