# promtool test rules alerts.test.yml. Each case says exactly which alerts fire after ten minutes.
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: a healthy cluster, with a blip of each kind
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="0.01"}', values: 0+1000x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="1"}', values: 0+1005x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="+Inf"}', values: 0+1005x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="0.01"}', values: 0+1000x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="1"}', values: 0+1005x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="+Inf"}', values: 0+1005x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="0.01"}', values: 0+1000x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="1"}', values: 0+1005x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="+Inf"}', values: 0+1005x20 }
      - { series: 'pampa_unready{job="shard", instance="s"}', values: 0x8 1 1 0x10 }
      - { series: 'pampa_unowned_regions{instance="s"}', values: 0x20 }
      - { series: 'pampa_unowned_regions{instance="cut_off"}', values: 7x20 }
      - { series: 'pampa_shard_failovers_total', values: 3x20 }
      - { series: 'pampa_shard_panics_total', values: 0x20 }
      - { series: 'pampa_feed_resyncs_total', values: 0x8 500x12 }
      - { series: 'pampa_queue_depth{queue="logins"}', values: 0x9 3000 0x10 }
      - { series: 'pampa_gateway_refusals_total{reason="blocked"}', values: 0+9000x20 }
      - { series: 'pampa_gateway_disconnects_total{reason="gone"}', values: 0+9000x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []

  - name: every shard has gone, and the gateway does not answer
    interval: 1m
    input_series:
      - { series: 'up{job="gateway", instance="g"}', values: 0x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaNoShards"}', value: 1 }
          - { labels: '{alertname="PampaNoGateways"}', value: 1 }
          - { labels: '{alertname="PampaNotReady"}', value: 1 }

  - name: a shard waits for something
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_unready{job="shard", instance="s"}', values: 1x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaNotReady"}', value: 1 }

  - name: a failover that does not finish
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_shard_failovers_total', values: 0x8 1x12 }
      - { series: 'pampa_unowned_regions', values: 0x8 7x12 }
      - { series: 'pampa_gateway_refusals_total{reason="unavailable"}', values: 0+60x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaFailover"}', value: 1 }
          - { labels: '{alertname="PampaRegionsUnowned"}', value: 1 }
          - { labels: '{alertname="PampaCommandsUnavailable"}', value: 1 }

  - name: a tenth of pampa_gateway_command_duration_seconds is slow
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="0.01"}', values: 0+1000x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="1"}', values: 0+1100x20 }
      - { series: 'pampa_gateway_command_duration_seconds_bucket{le="+Inf"}', values: 0+1100x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaCommandsSlow"}', value: 1 }

  - name: a tenth of pampa_shard_tick_duration_seconds is slow
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="0.01"}', values: 0+1000x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="1"}', values: 0+1100x20 }
      - { series: 'pampa_shard_tick_duration_seconds_bucket{instance="s", le="+Inf"}', values: 0+1100x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaTicksSlow"}', value: 1 }

  - name: a tenth of db_client_operation_duration_seconds is slow
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="0.01"}', values: 0+1000x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="1"}', values: 0+1100x20 }
      - { series: 'db_client_operation_duration_seconds_bucket{le="+Inf"}', values: 0+1100x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaDatabaseSlow"}', value: 1 }

  - name: an overloaded gateway
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_feed_resyncs_total', values: 0+120x20 }
      - { series: 'pampa_queue_depth{queue="bus_in"}', values: 900x20 }
      - { series: 'pampa_gateway_disconnects_total{reason="slow"}', values: 0+60x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaFeedLosing"}', value: 1 }
          - { labels: '{alertname="PampaQueueGrowing"}', value: 1 }
          - { labels: '{alertname="PampaPlayersDropped"}', value: 1 }

  - name: a panic
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_shard_panics_total', values: 0x8 1x12 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaGamePanics"}', value: 1 }

  - name: a hook that never returns
    interval: 1m
    input_series:
      - { series: 'up{job="shard", instance="s"}', values: 1x20 }
      - { series: 'up{job="gateway", instance="g"}', values: 1x20 }
      - { series: 'pampa_shard_stuck_hooks_total{hook="timer"}', values: 0x8 1x12 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PampaHookStuck"}', value: 1 }
