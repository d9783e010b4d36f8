# Prometheus alert rules. They expect every node to be scraped in a job named serenebot.
groups:
  - name: serenebot
    rules:
      - alert: SerenebotNodeDown
        expr: up{job="serenebot"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer; `serenebot nodes` shows who has its shards."

      - alert: SerenebotNodeNotFetching
        expr: serenebot_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Node {{ $labels.node }} has stopped fetching; `serenebot nodes` says why."

      - alert: SerenebotShardsUnserved
        expr: (sum(serenebot_shards * serenebot_ready) or vector(0)) < 256
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Only {{ $value }} of 256 shards are being polled."

      - alert: SerenebotShardsUnprotected
        expr: serenebot_unprotected_shards > 0 and on () count(up{job="serenebot"}) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} shards of node {{ $labels.node }} have no current second copy; `serenebot nodes` shows the lag."

      - alert: SerenebotShardsGivenUp
        expr: serenebot_given_up_shards > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} shards of node {{ $labels.node }} went on without their newest copies, and may lack events; `serenebot losses` says which, since when, and whose disks have them."
      - alert: SerenebotPollsLate
        expr: serenebot_lag_seconds > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Polls on node {{ $labels.node }} are over an hour late, and not because of their hosts; `serenebot top` shows its load."

      - alert: SerenebotPollsFailing
        expr: >
          increase(serenebot_errors_total[30m]) / increase(serenebot_polls_total[30m]) > 0.5
          and increase(serenebot_polls_total[30m]) > 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Most polls on node {{ $labels.node }} fail; check its DNS and its egress address."

      - alert: SerenebotEventLogFilling
        expr: serenebot_event_log_bytes / serenebot_event_log_budget_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The event log of node {{ $labels.node }} nears its budget; `serenebot consumers` shows who is behind."

      - alert: SerenebotConsumerStopped
        expr: max by (consumer) (serenebot_consumer_lag_seconds) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The consumer {{ $labels.consumer }} has left events unacknowledged for over half an hour."

      - alert: SerenebotActorsFailing
        expr: increase(serenebot_actor_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} actors of node {{ $labels.node }} keep failing; its log has actor_failed lines."
