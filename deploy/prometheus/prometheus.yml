global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

# Docker's DNS gives one address for each container of a service, so scaling needs no change here.
scrape_configs:
  - job_name: shard
    authorization: { credentials_file: /run/pampa/cluster/secret }
    dns_sd_configs:
      - { names: [shard], type: A, port: 7790, refresh_interval: 5s }
  - job_name: gateway
    authorization: { credentials_file: /run/pampa/cluster/secret }
    dns_sd_configs:
      - { names: [gateway], type: A, port: 7790, refresh_interval: 5s }
