# The tests lay this over docker-compose.yml.
services:
  shard:
    environment:
      PAMPA_FAILOVER_MS: ${PAMPA_FAILOVER_MS}
