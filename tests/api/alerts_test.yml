# For `promtool test rules`. Node a is healthy, and node b has every trouble.
rule_files: [../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="serenebot", node="a"}', values: 1+0x60}
      - {series: 'serenebot_ready{node="a"}', values: 1+0x60}
      - {series: 'serenebot_shards{node="a"}', values: 256+0x10 128+0x50}
      - {series: 'serenebot_unprotected_shards{node="a"}', values: 0+0x60}
      - {series: 'serenebot_given_up_shards{node="a"}', values: 0+0x60}
      - {series: 'serenebot_given_up_shards{node="b"}', values: 0+0x10 3+0x50}
      - {series: 'serenebot_lag_seconds{node="a"}', values: 2+0x60}
      - {series: 'serenebot_polls_total{node="a"}', values: 0+100x60}
      - {series: 'serenebot_errors_total{node="a"}', values: 0+10x60}
      - {series: 'serenebot_event_log_bytes{node="a"}', values: 10+0x60}
      - {series: 'serenebot_event_log_budget_bytes{node="a"}', values: 100+0x60}
      - {series: 'serenebot_actor_restarts_total{node="a"}', values: 0+0x60}
      - {series: 'serenebot_consumer_lag_seconds{node="a", consumer="well"}', values: 5+0x60}
      - {series: 'serenebot_consumer_lag_seconds{node="b", consumer="idle"}', values: 0+60x60}
      - {series: 'up{job="serenebot", node="b"}', values: 1+0x10 0+0x50}
      - {series: 'serenebot_ready{node="b"}', values: 1+0x10 0+0x50}
      - {series: 'serenebot_shards{node="b"}', values: 0+0x10 128+0x50}
      - {series: 'serenebot_unprotected_shards{node="b"}', values: 0+0x10 128+0x50}
      - {series: 'serenebot_lag_seconds{node="b"}', values: 0+300x60}
      - {series: 'serenebot_polls_total{node="b"}', values: 0+100x60}
      - {series: 'serenebot_errors_total{node="b"}', values: 0+90x60}
      - {series: 'serenebot_event_log_bytes{node="b"}', values: 0+3x60}
      - {series: 'serenebot_event_log_budget_bytes{node="b"}', values: 100+0x60}
      - {series: 'serenebot_actor_restarts_total{node="b"}', values: 0+0x10 0+1x50}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 10m, exp_samples: []}
      - expr: count by (node) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{node="b"}', value: 8}
          - {labels: '{}', value: 2}
