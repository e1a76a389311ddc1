//! The admin port: what it says of health, where it is found, and who may use it.

use pampa_tests::{Cluster, Plan, Process, eventually, get, pampa, run};
use serde_json::Value;

const SECRET: &str = "sixteen-or-more-letters";

#[tokio::test]
async fn a_process_that_waits_for_another_is_alive_but_not_ready() {
    let mut cluster = Cluster::start(Plan { shards: 0, ..Plan::default() }).await;
    let gateway = cluster.gateways[0].process.admin().await;
    assert_eq!(gateway.wait_for_readiness("reaches no shard").await, 503);
    let shard = cluster.add_shard(&[]).process.admin().await;
    let expect = async |text, status| {
        for port in [shard, gateway] {
            eventually(&format!("/readyz and its metric to mean {status}"), async || {
                let is_said = port.wait_for_readiness(text).await == status;
                assert_eq!(port.get("/livez").await.0, 200);
                let is_counted = port.metric("pampa_unready").await == f64::from(status == 503);
                (is_said && is_counted).then_some(())
            })
            .await;
        }
    };
    expect("ok", 200).await;

    eventually("pampa status to list both ports", async || {
        let status: Value =
            serde_json::from_str(&run(&mut cluster.pampa(&["status", "--json"])).await).unwrap();
        let listed = [("shards", shard), ("gateways", gateway)];
        listed
            .iter()
            .all(|(role, port)| status[role][0]["admin"] == format!("http://{}/", port.0))
            .then_some(())
    })
    .await;

    cluster.nats[0].process.kill();
    expect("no working NATS connection", 503).await;
    cluster.nats[0].restart().await;
    expect("ok", 200).await;

    cluster.postgres.as_mut().unwrap().crash();
    expect("the database is away", 503).await;
    assert_eq!(shard.get("/api/cluster").await.0, 503);
    let late = cluster.add_shard(&[]).process.admin().await;
    assert_eq!(late.wait_for_readiness("not in the cluster").await, 503);
    assert_eq!(late.get("/livez").await.0, 200);
    cluster.postgres.as_mut().unwrap().restart().await;
    expect("ok", 200).await;

    late.wait_for_readiness("ok").await;
    cluster.store.drain(cluster.shard_id(1).await.unwrap()).await.unwrap();
    assert_eq!(late.wait_for_readiness("draining").await, 503);
}

#[tokio::test]
async fn beyond_loopback_all_but_health_needs_the_secret() {
    let map = |flags: &[&str]| {
        let mut command = pampa();
        Process::spawn(
            "map",
            command.args(["map", "--database", "sqlite://unread.db?mode=ro"]).args(flags),
        )
    };
    let mut exposed = map(&["--admin", "0.0.0.0:0"]);
    assert!(!exposed.wait().await.success() && exposed.log().contains("--cluster-secret-file"));

    let mut guarded = map(&["--admin", "0.0.0.0:0", "--cluster-secret", SECRET]);
    let port = guarded.admin().await.0;
    let status = async |path, headers: &[(&str, &str)]| {
        get(&format!("http://{port}{path}"), headers).await.unwrap().0
    };
    for path in
        ["/", "/metrics", "/api/cluster", "/api/world", "/api/planes/0", "/api/characters?name=a"]
    {
        assert_eq!(status(path, &[]).await, 401, "{path}");
        assert_eq!(status(path, &[("authorization", "Bearer another-long-secret")]).await, 401);
    }
    assert_eq!(status("/metrics", &[("authorization", &format!("Bearer {SECRET}"))]).await, 200);
    // "me:" and the secret.
    assert_eq!(
        status("/", &[("authorization", "Basic bWU6c2l4dGVlbi1vci1tb3JlLWxldHRlcnM=")]).await,
        200
    );
    assert_eq!([status("/livez", &[]).await, status("/readyz", &[]).await], [200, 200]);
    assert!(!guarded.log().contains(SECRET));

    let mut local = map(&[]);
    let page = format!("http://{}/", local.admin().await.0);
    assert_eq!(get(&page, &[("host", "localhost:1")]).await.unwrap().0, 200);
    assert_eq!(get(&page, &[("host", "rebound.example")]).await.unwrap().0, 403);
    local.stop().await;
}
