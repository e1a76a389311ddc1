# Jaeger 2, in one process. It keeps the newest traces in memory, and loses them at a restart.
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [jaeger_storage_exporter]

receivers:
  otlp:
    protocols:
      grpc: { endpoint: "0.0.0.0:4317" }

processors:
  batch: {}

exporters:
  jaeger_storage_exporter: { trace_storage: recent }

extensions:
  jaeger_storage:
    backends:
      recent:
        memory: { max_traces: 50000 }
  jaeger_query:
    storage: { traces: recent }
    http: { endpoint: "0.0.0.0:16686" }
