# A whole cluster on one host. docs/operations.md is the manual.
#
#   docker compose up -d                    play at http://127.0.0.1:8080
#   docker compose up -d --scale shard=6    up or down, on a live world
#   docker compose run --rm publish         the game folder that PAMPA_WORLD names
#   docker compose run --rm bots --count 500 --check
#
# The live map is on port 7790, Jaeger on 16686 and Prometheus on 9090: docs/observability.md.
name: pampa

x-pampa: &pampa
  image: ${PAMPA_IMAGE:-pampa:local}
  pull_policy: never
  read_only: true
  # Publishing reads the maps from a copy.
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  networks: [cluster]
  logging: &logging
    driver: json-file
    options: { max-size: 10m, max-file: "3" }
  env_file:
    - deploy/players${PAMPA_PUBLIC:+-public}.env
    - { path: pampa.env, required: false }
  environment: &settings
    PAMPA_DATABASE: postgres://pampa@postgres/pampa
    PGPASSFILE: /run/pampa/database/pgpass
    PAMPA_NATS: nats://nats:4222
    PAMPA_CLUSTER_SECRET_FILE: /run/pampa/cluster/secret
    PAMPA_ADMIN: 0.0.0.0:7790
    PAMPA_JAEGER_URL: http://127.0.0.1:${PAMPA_JAEGER_PORT:-16686}
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: ${PAMPA_TRACES_ENDPOINT-http://jaeger:4317}
  volumes:
    - database-secret:/run/pampa/database:ro
    - cluster-secret:/run/pampa/cluster:ro

x-server: &server
  <<: *pampa
  restart: unless-stopped
  stop_grace_period: 30s
  # Stopping goes in the opposite order, so the database outlasts the shards' last save.
  depends_on:
    nats: { condition: service_started }
    postgres: { condition: service_healthy }
    world: { condition: service_completed_successfully }

services:
  shard:
    <<: *server
    command: [shard, --listen, "0.0.0.0:7700"]
    environment:
      <<: *settings
      # With no value here, they are passed on if the shell or `.env` sets them.
      PAMPA_WEBHOOK_URL:
      PAMPA_WEBHOOK_SECRET:
    deploy:
      replicas: ${PAMPA_SHARDS:-3}
    healthcheck:
      test: [CMD, pampa, health, --shard, "127.0.0.1:7700"]
      interval: 5s
      start_period: 60s

  gateway:
    <<: *server
    command: [gateway, --listen, "0.0.0.0:7666", --http, "0.0.0.0:8080"]
    environment:
      <<: *settings
      # All of Docker's ranges, as nothing reaches a gateway but through the proxy.
      PAMPA_PROXY_FROM: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    deploy:
      replicas: ${PAMPA_GATEWAYS:-2}
    healthcheck:
      test: [CMD, pampa, health, --gateway, "127.0.0.1:8080"]
      interval: 5s
      start_period: 60s

  proxy:
    image: ${PAMPA_HAPROXY_IMAGE:-haproxy:3.2-alpine}
    restart: unless-stopped
    logging: *logging
    cap_drop: [ALL]
    networks:
      edge: {}
      cluster: { aliases: [proxy-inside] }
    ports:
      - ${PAMPA_PUBLIC:-127.0.0.1}:${PAMPA_TCP_PORT:-7666}:7666
      - ${PAMPA_PUBLIC:-127.0.0.1}:${PAMPA_HTTP_PORT:-8080}:8080
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    # Its own signal, SIGUSR1, would wait for the last player to leave.
    stop_signal: SIGTERM

  nats:
    image: ${PAMPA_NATS_IMAGE:-nats:2.12-alpine}
    command: [nats-server, --config, /etc/nats/nats.conf]
    user: "10001"
    restart: unless-stopped
    logging: *logging
    cap_drop: [ALL]
    networks: [cluster]
    volumes:
      - ./deploy/nats:/etc/nats:ro
      - cluster-secret:/etc/pampa:ro
    depends_on:
      secrets: { condition: service_completed_successfully }

  postgres:
    image: ${PAMPA_POSTGRES_IMAGE:-postgres:17-bookworm}
    # A shard takes up to 5 connections, and a gateway up to 11.
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    stop_signal: SIGINT
    stop_grace_period: 60s
    logging: *logging
    networks: [cluster]
    environment:
      # From postgres:18 on, the image's own default is outside the volume.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: pampa
      POSTGRES_PASSWORD_FILE: /run/pampa/database/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-secret:/run/pampa/database:ro
    healthcheck:
      # Over TCP, on which the server that sets up a new database does not listen.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pampa]
      interval: 2s
      start_period: 120s
    depends_on:
      secrets: { condition: service_completed_successfully }

  map:
    <<: *server
    command: [map]
    networks: [cluster, operations]
    ports: ["127.0.0.1:${PAMPA_MAP_PORT:-7790}:7790"]

  prometheus:
    image: ${PAMPA_PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=2GB
    # The user can read the secret, and the group, which is the image's own, can write its data.
    user: "10001:65534"
    restart: unless-stopped
    logging: *logging
    cap_drop: [ALL]
    networks: [cluster, operations]
    ports: ["127.0.0.1:${PAMPA_PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - cluster-secret:/run/pampa/cluster:ro
      - metrics:/prometheus
    depends_on:
      secrets: { condition: service_completed_successfully }

  jaeger:
    image: ${PAMPA_JAEGER_IMAGE:-cr.jaegertracing.io/jaegertracing/jaeger:2.15.0}
    command: [--config, /etc/jaeger.yml]
    restart: unless-stopped
    logging: *logging
    cap_drop: [ALL]
    mem_limit: 2g
    networks: [cluster, operations]
    ports: ["127.0.0.1:${PAMPA_JAEGER_PORT:-16686}:16686"]
    volumes:
      - ./deploy/jaeger.yml:/etc/jaeger.yml:ro

  # Runs once, first of all, and so it is the one that builds the image.
  secrets:
    <<: *pampa
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        BUILDER_IMAGE: ${PAMPA_BUILDER_IMAGE:-rust:1.95-bookworm}
        RUNTIME_IMAGE: ${PAMPA_RUNTIME_IMAGE:-debian:bookworm-slim}
        PROFILE: ${PAMPA_PROFILE:-release}
        CRATE: ${PAMPA_CRATE:-.}
        PAMPA_COMMIT: ${PAMPA_COMMIT:-}
    entrypoint: [sh, /make-secrets]
    volumes:
      - ./deploy/make-secrets:/make-secrets:ro
      - database-secret:/run/pampa/database
      - cluster-secret:/run/pampa/cluster

  # Runs once: migrates, and stores a world if there is none.
  world:
    <<: *pampa
    entrypoint: [sh, /store-world]
    command: ["${PAMPA_WORLD:+/world/}${PAMPA_WORLD_FILE:-}"]
    volumes:
      - ./deploy/store-world:/store-world:ro
      - database-secret:/run/pampa/database:ro
      - &world-folder
        type: bind
        source: ${PAMPA_WORLD:-./deploy}
        target: /world
        read_only: true
        bind: { create_host_path: false }
    depends_on:
      postgres: { condition: service_healthy }

  publish:
    <<: *pampa
    profiles: [publish]
    entrypoint: [pampa, publish, /world]
    volumes:
      - database-secret:/run/pampa/database:ro
      - *world-folder

  bots:
    <<: *pampa
    profiles: [bots]
    entrypoint: [pampa, bots, --gateway, "proxy-inside:7667"]

networks:
  # Has no way in or out.
  cluster: { internal: true }
  edge: {}
  # A port cannot be published from an internal network.
  operations: {}

volumes:
  metrics: {}
  database: {}
  database-secret: {}
  cluster-secret: {}
