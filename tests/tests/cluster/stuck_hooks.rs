//! A hook that never returns costs its one entity. The game is `examples/stubborn.rs`.

use std::{fs, time::Duration};

use pampa_client::{Client, Event, View};
use pampa_tests::{
    Cluster, Gateway, Plan, Process, build_folder, eventually, free_address, run, wander, within,
};
use pampa_world::EntityId;
use serde_json::{Value, json};

fn stubborn() -> Plan {
    Plan { binary: Some(build_folder().join("examples/stubborn")), ..Plan::default() }
}

#[tokio::test]
async fn a_cluster_sets_the_entity_aside_and_plays_on() {
    // Less than a hook may run, so that the lease lasts only if the watchdog keeps it.
    let failover = Some(Duration::from_millis(1900));
    drill(Cluster::start(Plan { failover, ..stubborn() }).await).await;
}

#[tokio::test]
async fn one_process_sets_the_entity_aside_and_plays_on() {
    let mut cluster =
        Cluster::start(Plan { shards: 0, gateways: 0, sqlite: true, ..stubborn() }).await;
    let (tcp, http) = (free_address(), free_address());
    let mut command = cluster.pampa(&["--no-bots", "--shards", "2"]);
    command.args(["--listen", &tcp.to_string(), "--http", &http.to_string()]);
    let mut process = Process::spawn("stubborn", &mut command);
    process.wait_for("Ctrl-C").await;
    cluster.gateways.push(Gateway { process, tcp, http });
    let mut cluster = drill(cluster).await;
    // The threads that are stuck do not keep it from stopping.
    cluster.gateways[0].process.stop().await;
}

#[tokio::test]
async fn a_hook_that_returns_too_late_ends_its_own_thread_and_no_other() {
    let mut cluster = Cluster::start(Plan { shards: 1, ..stubborn() }).await;
    let start = cluster.world.start;
    let (mut ana, mut bo) = (cluster.player("ana", start).await, cluster.player("bo", start).await);
    let mut cy = cluster.player("cy", start).await;
    cy.command(json!("oversleep").to_string()).await.unwrap();
    within("cy to be put out", cy.wait_until(|_| false)).await.unwrap_err();
    let threads = format!("/proc/{}/task", cluster.shards[0].process.pid());
    let is_a_shards =
        |it: &fs::DirEntry| fs::read(it.path().join("comm")).is_ok_and(|it| it == b"shard\n");
    let count = || fs::read_dir(&threads).unwrap().flatten().filter(is_a_shards).count();
    eventually("the first thread to end", async || (count() == 1).then_some(())).await;
    play(&mut ana, &mut bo).await;
    cluster.shards[0].process.stop().await;
}

#[tokio::test]
async fn a_commit_stays_whole_when_what_it_spawned_hangs() {
    let cluster = Cluster::start(Plan { shards: 1, ..stubborn() }).await;
    let mut ana = cluster.player("ana", cluster.world.start).await;
    let beget = ana.command(json!("beget").to_string()).await.unwrap();
    assert_eq!(within("an answer", ana.answer(beget)).await.unwrap(), Ok(()));
    wander(&mut ana).await;
    let details = &ana.view().player().unwrap().details;
    let held: u32 = details.inventory.iter().map(|it| it.amount).sum();
    assert_eq!((&details.state[..], held), (&b"true"[..], 1));
}

async fn drill(mut cluster: Cluster) -> Cluster {
    let start = cluster.world.start;
    let (mut ana, mut bo) = (cluster.player("ana", start).await, cluster.player("bo", start).await);
    let mut cy = cluster.player("cy", start).await;
    let (cy_id, cy_token) = cy.view().player().map(|it| (it.id, it.token.clone())).unwrap();

    let before = cluster.directory().await.shards;
    let slow = cy.command(json!("dawdle").to_string()).await.unwrap();
    assert_eq!(within("a slow hook", cy.answer(slow)).await.unwrap(), Ok(()));
    play(&mut ana, &mut bo).await;
    assert!(cluster.directory().await.shards.keys().eq(before.keys()), "a shard lost its lease");

    let mark = ana.command(json!("mark").to_string()).await.unwrap();
    assert_eq!(within("a change", ana.answer(mark)).await.unwrap(), Ok(()));
    cy.command(json!("hang").to_string()).await.unwrap();
    let put_out = within("cy to be put out", cy.wait_until(|_| false)).await.unwrap_err();
    assert!(put_out.to_string().contains("set aside"), "{put_out}");
    play(&mut ana, &mut bo).await;
    assert_eq!(ana.view().player().unwrap().details.state, "true", "a bystander lost state");
    see(&mut ana, "cy to go", |view| !view.entities().contains_key(&cy_id)).await;

    let bug = cluster.folder.path().join("bug");
    fs::write(&bug, "wait").unwrap();
    bo.command(json!({"summon": bug}).to_string()).await.unwrap();
    let summoned = bo.wait_for(|event| match event {
        Event::Game(id) => serde_json::from_slice::<EntityId>(id).ok(),
        _ => None,
    });
    let creature = within("a creature", summoned).await.unwrap();
    see(&mut ana, "it to come", |view| view.entities().contains_key(&creature)).await;
    fs::write(&bug, "").unwrap();
    see(&mut ana, "it to go", |view| !view.entities().contains_key(&creature)).await;
    play(&mut ana, &mut bo).await;

    let status = run(&mut cluster.pampa(&["status", "--json"])).await;
    let status: Value = serde_json::from_str(&status).unwrap();
    let listed = json!([
        {"entity": cy_id, "name": "cy", "hook": "command"},
        {"entity": creature, "name": "", "hook": "timer"},
    ]);
    assert_eq!(status["set_aside"], listed);
    let text = run(&mut cluster.pampa(&["status"])).await;
    assert!(text.contains(&format!("{cy_id} \"cy\" is set aside: its hook `command`")), "{text}");

    fs::remove_file(bug).unwrap();
    run(&mut cluster.pampa(&["bring-back", &creature.to_string()])).await;
    let has_run = |view: &View| view.entities().get(&creature).is_some_and(|it| it.state == "true");
    see(&mut ana, "its timer to run", has_run).await;
    assert!(within("a refusal", cluster.connect(0).await.resume(&cy_token)).await.is_err());
    run(&mut cluster.pampa(&["bring-back"])).await;
    let mut cy = cluster.connect(0).await;
    within("cy to enter", cy.resume(&cy_token)).await.unwrap();
    play(&mut cy, &mut ana).await;

    // Each hook is named once in all, so no next owner ran it.
    let (mut logs, mut metrics) = (String::new(), String::new());
    let shards = cluster.shards.iter_mut().map(|it| &mut it.process);
    for process in shards.chain(cluster.gateways.iter_mut().map(|it| &mut it.process)) {
        logs += &process.log();
        metrics += &process.admin().await.get("/metrics").await.1;
    }
    for (hook, entity) in [("command", cy_id), ("timer", creature)] {
        let naming = |text: &str, start: &str| -> Vec<String> {
            let lines = text.lines().filter(|line| line.contains(start) && line.contains(hook));
            lines.map(Into::into).collect()
        };
        let logged = naming(&logs, "never returned");
        assert!(logged.len() == 1 && logged[0].contains(&entity.to_string()), "{logs}");
        let mut counted = naming(&metrics, "pampa_shard_stuck_hooks_total{");
        counted.retain(|line| !line.ends_with(" 0"));
        assert!(counted.len() == 1 && counted[0].ends_with(" 1"), "{counted:?}");
    }
    eventually("both shards to serve", async || {
        let directory = cluster.directory().await;
        (directory.shards.len() == 2 && directory.is_served()).then_some(())
    })
    .await;
    cluster
}

/// One takes a step and the other sees it, on the connections that they have.
async fn play(walker: &mut Client, watcher: &mut Client) {
    let (tile, id) = (wander(walker).await, walker.view().player().unwrap().id);
    see(watcher, "a step", |view| view.entities().get(&id).is_some_and(|it| it.tile == tile)).await;
}

async fn see(client: &mut Client, what: &str, condition: impl FnMut(&View) -> bool) {
    within(what, client.wait_until(condition)).await.unwrap();
}
