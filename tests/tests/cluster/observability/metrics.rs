//! Metrics, alerts and runbooks, against real Prometheus.

use std::{collections::BTreeSet, fs, process::Command};

use pampa_tests::{
    Cluster, Plan, Process, eventually, free_address, get, program, repository, run,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::MANUAL;

const ALERTS: &str = include_str!("../../../../deploy/prometheus/alerts.yml");
const ALERT_TESTS: &str = include_str!("../../../../deploy/prometheus/alerts.test.yml");

fn tool(name: &str) -> Command {
    let mut command = Command::new(program(name).expect("Prometheus, which scripts/test installs"));
    command.current_dir(repository().join("deploy/prometheus"));
    command
}

#[tokio::test]
async fn each_alert_is_tested_and_has_a_runbook() {
    run(tool("promtool").args(["check", "config", "--syntax-only", "prometheus.yml"])).await;
    run(tool("promtool").args(["test", "rules", "alerts.test.yml"])).await;
    let alerts: Vec<&str> =
        ALERTS.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")).collect();
    assert_eq!(alerts.len(), MANUAL.matches("\n### Pampa").count());
    for alert in alerts {
        assert!(ALERT_TESTS.contains(&format!("alertname=\"{alert}\"")), "{alert} has no test");
        let (_, runbook) = MANUAL.split_once(&format!("\n### {alert}\n")).expect(alert);
        assert!(
            runbook.split("\n##").next().unwrap().contains("```promql"),
            "{alert} has no query"
        );
    }
}

#[tokio::test]
async fn prometheus_scrapes_the_cluster_and_answers_every_runbook() {
    let mut cluster = Cluster::start(Plan::default()).await;
    let gateway = cluster.gateways[0].process.admin().await;
    let shards = [cluster.shards[0].process.admin().await, cluster.shards[1].process.admin().await];
    let job = |name, targets| json!({"job_name": name, "static_configs": [{"targets": targets}]});
    let config = json!({
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [repository().join("deploy/prometheus/alerts.yml")],
        "scrape_configs": [job("shard", shards.map(|it| it.0).to_vec()), job("gateway", vec![gateway.0])],
    });
    let (folder, address) = (cluster.folder.path(), free_address());
    fs::write(folder.join("prometheus.yml"), config.to_string()).unwrap();
    let mut prometheus = tool("prometheus");
    prometheus
        .current_dir(folder)
        .args(["--storage.tsdb.path=data", "--config.file=prometheus.yml"]);
    let _prometheus =
        Process::spawn("prometheus", prometheus.arg(format!("--web.listen-address={address}")));
    let ask = async |query: &str| {
        let encoded = utf8_percent_encode(query, NON_ALPHANUMERIC);
        let url = format!("http://{address}/api/v1/query?query={encoded}");
        eventually(&format!("data for {query}"), async || {
            let answer: Value = serde_json::from_str(&get(&url, &[]).await?.1).ok()?;
            assert_eq!(answer["status"], "success", "{query}: {answer}");
            let values = answer["data"]["result"].as_array()?.iter();
            values
                .filter_map(|it| it["value"][1].as_str()?.parse::<f64>().ok())
                .find(|it| !it.is_nan())
        })
        .await
    };

    let _bots = cluster.bots("--scenario border --count 30 --seconds 600");
    ask("sum(up) == 3").await;
    ask("sum(pampa_shard_players) == 30 and sum(pampa_gateway_players) == 30").await;
    ask(&format!("sum(pampa_shard_regions) == {}", cluster.world.regions.len())).await;
    ask("sum(pampa_shard_handoffs_total{kind=\"in\"}) > 0").await;
    let blocks = MANUAL.split("```promql\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    for query in blocks.flat_map(str::lines) {
        ask(query).await;
    }

    let mut scraped = BTreeSet::new();
    for port in [gateway, shards[0]] {
        let (_, text) = port.get("/metrics").await;
        fs::write(folder.join("metrics"), &text).unwrap();
        let lint = tool("promtool")
            .args(["check", "metrics"])
            .stdin(fs::File::open(folder.join("metrics")).unwrap())
            .output()
            .unwrap();
        assert!(lint.status.success(), "{}", String::from_utf8_lossy(&lint.stderr));
        let names = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
        scraped.extend(names.filter(|&name| name != "target_info").map(String::from));
    }
    let listed = MANUAL.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let listed = listed.filter(|name| name.starts_with("pampa_") || name.starts_with("db_"));
    assert_eq!(listed.map(String::from).collect::<BTreeSet<_>>(), scraped);
    let words = ALERTS.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    for name in words.filter(|word| word.starts_with("pampa_") || word.starts_with("db_client")) {
        ask(name).await;
    }

    cluster.shards[0].process.kill();
    ask("ALERTS{alertname=\"PampaFailover\", alertstate=\"firing\"}").await;
}
