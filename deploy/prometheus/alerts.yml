# Each alert has a runbook of its name in docs/observability.md.
groups:
  - name: pampa
    rules:
      - alert: PampaNoShards
        expr: absent(up{job="shard"} == 1)
        for: 1m
        labels: { severity: page }
        annotations: { summary: "No shard answers Prometheus." }

      - alert: PampaNoGateways
        expr: absent(up{job="gateway"} == 1)
        for: 1m
        labels: { severity: page }
        annotations: { summary: "No gateway answers Prometheus." }

      - alert: PampaNotReady
        expr: pampa_unready > 0 or up{job=~"shard|gateway"} == 0
        for: 2m
        labels: { severity: warn }
        annotations: { summary: "{{ $labels.job }} {{ $labels.instance }} cannot do all its work." }

      - alert: PampaRegionsUnowned
        expr: min(pampa_unowned_regions) > 0
        for: 30s
        labels: { severity: page }
        annotations: { summary: "{{ $value }} regions have no owner." }

      - alert: PampaFailover
        expr: sum(increase(pampa_shard_failovers_total[10m])) > 0
        labels: { severity: warn }
        annotations: { summary: "A shard was taken for dead." }

      - alert: PampaCommandsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(pampa_gateway_command_duration_seconds_bucket[2m]))) > 0.25
        for: 3m
        labels: { severity: page }
        annotations: { summary: "One command in a hundred takes over 250 ms." }

      - alert: PampaTicksSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(pampa_shard_tick_duration_seconds_bucket[2m]))) > 0.05
        for: 3m
        labels: { severity: warn }
        annotations: { summary: "Ticks of {{ $labels.instance }} take over 50 ms." }

      - alert: PampaDatabaseSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(db_client_operation_duration_seconds_bucket[2m]))) > 0.25
        for: 3m
        labels: { severity: warn }
        annotations: { summary: "One database call in a hundred takes over 250 ms." }

      - alert: PampaFeedLosing
        expr: sum(rate(pampa_feed_resyncs_total[2m])) > 1
        for: 3m
        labels: { severity: warn }
        annotations: { summary: "Feeds keep having gaps." }

      - alert: PampaQueueGrowing
        expr: pampa_queue_depth > 500
        for: 2m
        labels: { severity: warn }
        annotations: { summary: "The {{ $labels.queue }} queue of {{ $labels.instance }} stays long." }

      - alert: PampaCommandsUnavailable
        expr: sum(rate(pampa_gateway_refusals_total{reason="unavailable"}[2m])) > 0.5
        for: 3m
        labels: { severity: page }
        annotations: { summary: "Commands are refused for want of a shard or the database." }

      - alert: PampaPlayersDropped
        expr: sum(rate(pampa_gateway_disconnects_total{reason=~"slow|unavailable|full"}[2m])) > 0.5
        for: 3m
        labels: { severity: warn }
        annotations: { summary: "Gateways keep closing connections." }

      - alert: PampaGamePanics
        expr: sum(increase(pampa_shard_panics_total[10m])) > 0
        labels: { severity: warn }
        annotations: { summary: "A hook of the game panicked." }

      - alert: PampaHookStuck
        expr: sum(increase(pampa_shard_stuck_hooks_total[10m])) > 0
        labels: { severity: warn }
        annotations: { summary: "A hook of the game never returned, and its entity is set aside." }
