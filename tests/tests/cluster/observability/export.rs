//! The `OTEL_*` variables, and the two transports of OTLP.

use std::fs;

use pampa_tests::{Cluster, Collector, Plan, certificates, eventually};
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

const METRIC: &str = "pampa.log.suppressed_lines";

async fn cluster() -> Cluster {
    Cluster::start(Plan { shards: 0, gateways: 0, sqlite: true, ..Plan::default() }).await
}

/// Starts a gateway with these variables, in which `@` stands for `OTEL_EXPORTER_OTLP_`, and has
/// it make a span. Returns its log so far.
async fn export(cluster: &mut Cluster, to: &Collector, variables: &[(&str, &str)]) -> String {
    let plan = to.attach(Plan { env: Vec::new(), ..cluster.plan.clone() });
    let plan = plan.with("OTEL_METRIC_EXPORT_INTERVAL", 100).with("NO_PROXY", "127.0.0.1");
    cluster.plan = variables.iter().fold(plan.with("PAMPA_LOG", "info"), |plan, (name, value)| {
        plan.with(&name.replace('@', "OTEL_EXPORTER_OTLP_"), value)
    });
    cluster.add_gateway(&[]).process.wait_for("taking players").await;
    let last = cluster.gateways.len() - 1;
    assert!(cluster.connect(last).await.login("Nobody", "no password").await.is_err());
    cluster.gateways[last].process.log()
}

async fn all_signals(collector: &Collector) {
    collector.span("login", |_| true).await;
    let all = || collector.has_metric(METRIC) && collector.has_seen("taking players");
    eventually("metrics and logs", async || all().then_some(())).await;
}

#[tokio::test]
async fn both_transports_carry_every_signal_with_certificates_headers_and_gzip() {
    let mut cluster = cluster().await;
    let [authority, certificate, key] = certificates(&["127.0.0.1"]);
    let [our_authority, our_certificate, our_key] = certificates(&["pampa"]);
    let tls = ServerTlsConfig::new()
        .identity(Identity::from_pem(certificate, &key))
        .client_ca_root(Certificate::from_pem(&our_authority));
    let file = |name: &str, text: &str| {
        let path = cluster.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let (authority, our_authority) = (file("ca", &authority), file("our-ca", &our_authority));
    let (certificate, key, other_key) =
        (file("cert", &our_certificate), file("key", &our_key), file("other-key", &key));
    let shared = [
        ("@CERTIFICATE", authority.as_str()),
        ("@CLIENT_CERTIFICATE", &certificate),
        ("@CLIENT_KEY", &key),
        ("@COMPRESSION", "gzip"),
        ("@HEADERS", "Authorization=Basic%20a2V5==, tenant = studio"),
        ("@METRICS_HEADERS", ""),
        ("@LOGS_HEADERS", "authorization=for logs"),
    ];
    for (protocol, content_type, encoding) in [
        ("grpc", "application/grpc", "grpc-encoding"),
        ("http/protobuf", "application/x-protobuf", "content-encoding"),
    ] {
        let collector = Collector::with_tls(Some(tls.clone()));
        let variables = [&shared[..], &[("@PROTOCOL", protocol)]].concat();
        let log = export(&mut cluster, &collector, &variables).await;
        assert!(!log.contains("OTEL_"), "{log}");
        all_signals(&collector).await;
        for (path, headers) in collector.requests() {
            let wanted = if path.contains("logs") { "for logs" } else { "Basic a2V5==" };
            assert_eq!(headers["authorization"], wanted, "{path}");
            assert_eq!([&headers["content-type"], &headers[encoding]], [content_type, "gzip"]);
        }
    }

    let collector = Collector::with_tls(Some(tls));
    let faults = [
        ("@PROTOCOL", "http/protobuf"),
        ("@TRACES_CERTIFICATE", &our_authority),
        ("@METRICS_CERTIFICATE", "no-such-file"),
        ("@LOGS_CLIENT_KEY", &other_key),
    ];
    let log = export(&mut cluster, &collector, &[&shared[..], &faults].concat()).await;
    assert!(log.contains("metrics are not exported: OTEL_EXPORTER_OTLP_METRICS_CERTIFICATE"));
    assert!(log.contains("logs are not exported: OTEL_EXPORTER_OTLP_LOGS_CLIENT_KEY"));
    cluster.gateways[2].process.wait_for("invalid peer certificate").await;
    assert!(collector.requests().is_empty());
}

#[tokio::test]
async fn each_signal_may_have_a_collector_and_a_transport_of_its_own() {
    let mut cluster = cluster().await;
    let (shared, own) = (Collector::start(), Collector::start());
    let variables = [
        ("@TRACES_ENDPOINT", &*format!("{}/v1/traces", own.url)),
        ("@TRACES_PROTOCOL", "http/protobuf"),
        ("OTEL_LOGS_EXPORTER", "none"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=red%2C%20blue"),
    ];
    export(&mut cluster, &shared, &variables).await;
    assert_eq!(own.span("login", |_| true).await.get("team"), "red, blue");
    eventually("a metric", async || shared.has_metric(METRIC).then_some(())).await;
    cluster.gateways[0].process.stop().await;
    assert!(own.requests().iter().all(|(path, _)| path == "/v1/traces"));
    assert!(shared.requests().iter().all(|(path, _)| path.ends_with("MetricsService/Export")));
}

#[tokio::test]
async fn a_value_that_cannot_be_used_is_a_warning_and_the_default_holds() {
    let (mut cluster, collector) = (cluster().await, Collector::start());
    let variables = [
        ("OTEL_SDK_DISABLED", "maybe"),
        ("OTEL_TRACES_EXPORTER", "zipkin"),
        ("OTEL_LOGS_EXPORTER", "console,otlp"),
        ("OTEL_TRACES_SAMPLER", "parentbased_jaeger_remote"),
        ("OTEL_TRACES_SAMPLER_ARG", "5%"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "99999999999999"),
        ("OTEL_BLRP_MAX_EXPORT_BATCH_SIZE", "0"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team"),
        ("@PROTOCOL", "pigeon"),
        ("@COMPRESSION", "brotli"),
        ("@TIMEOUT", "10s"),
        ("@HEADERS", "Bearer swordfish"),
        ("@METRICS_TEMPORALITY_PREFERENCE", "weekly"),
    ];
    let log = export(&mut cluster, &collector, &variables).await;
    for (name, _) in variables {
        let name = format!("{} is", name.replace('@', "OTEL_EXPORTER_OTLP_"));
        let warnings = log.lines().filter(|line| line.contains("WARN") && line.contains(&name));
        assert_eq!(warnings.count(), 1, "{name}\n{log}");
    }
    assert!(!log.contains("swordfish"));
    all_signals(&collector).await;
}
