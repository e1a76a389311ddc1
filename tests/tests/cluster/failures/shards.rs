//! Shards that come, go, die, freeze and are cut off.

use pampa_tests::{Cluster, Plan, Relay, Signal, eventually, free_address, walk};
use pampa_world::{Direction, ShardId};

use super::drill::{Drill, Probe, main_shard, player};

pub async fn scaling(plan: Plan) -> String {
    let mut drill = Drill::start(Drill::cluster(plan).await).await;
    let cluster = &mut drill.cluster;
    (0..4).for_each(|_| _ = cluster.add_shard(&[]));
    assert_eq!(cluster.settle().await.shards.len(), 6);

    // One of the first two and two of the newcomers, all at once.
    let leaving = &mut cluster.shards[1..4];
    leaving.iter_mut().for_each(|shard| shard.process.signal(Signal::SIGTERM));
    for shard in leaving {
        shard.process.succeed().await;
    }
    assert_eq!(cluster.settle().await.shards.len(), 3);

    let outcome = drill.finish().await;
    outcome.assert_none(&["disconnects", "flickers", "step_backs"]);
    format!("no disconnect; longest pause {} ms", outcome.most("longest_pause_ms"))
}

pub async fn killed(plan: Plan) -> String {
    let cluster = Drill::cluster(Plan { shards: 3, ..plan }).await;
    let victim = main_shard(&cluster).await;
    let index = index_of(&cluster, victim).await;
    lose(cluster, victim, |cluster| cluster.shards[index].process.kill(), None).await
}

pub async fn frozen(plan: Plan) -> String {
    let cluster = Drill::cluster(Plan { shards: 3, ..plan }).await;
    let victim = main_shard(&cluster).await;
    let index = index_of(&cluster, victim).await;
    let signal = |signal| move |cluster: &mut Cluster| cluster.shards[index].process.signal(signal);
    lose(cluster, victim, signal(Signal::SIGSTOP), Some(&signal(Signal::SIGCONT))).await
}

/// The shard runs on without the database, NATS or callers. Its own calls still reach the others.
pub async fn cut_off(plan: Plan) -> String {
    let mut cluster = Drill::cluster(Plan { shards: 0, ..plan }).await;
    let (listen, postgres) = (free_address(), cluster.postgres.as_ref().unwrap().address);
    let relays = [
        Relay::to(postgres).await,
        Relay::to(cluster.nats[0].address).await,
        Relay::to(listen).await,
    ];
    let [database, nats, advertised] = relays.each_ref().map(|relay| relay.address.to_string());
    let database = cluster.database.replace(&postgres.to_string(), &database);
    let flags = ["--database", &database, "--nats", &nats, "--advertise", &advertised];
    cluster.add_shard_at(listen, &flags).address = relays[2].address;
    cluster.settle().await;
    cluster.add_shard(&[]);
    cluster.settle().await;

    let victim = cluster.shard_id(0).await.unwrap();
    let relays = &relays;
    let set = |cut| move |_: &mut Cluster| relays.iter().for_each(|relay| relay.set_cut(cut));
    lose(cluster, victim, set(true), Some(&set(false))).await
}

async fn lose(
    cluster: Cluster,
    victim: ShardId,
    fail: impl FnOnce(&mut Cluster),
    mend: Option<&dyn Fn(&mut Cluster)>,
) -> String {
    let mut inside = player(&cluster, "inside", victim, true).await;
    let afar = player(&cluster, "afar", victim, false).await;
    let mut drill = Drill::start(cluster).await;
    let cluster = &mut drill.cluster;
    let before = cluster.directory().await.shards;

    // A step that no save has caught yet.
    walk(&mut inside, Direction::East).await;
    let stood = inside.view().tile();
    let (inside, afar) = (Probe::start(inside), Probe::start(afar));
    fail(cluster);
    let taken_over =
        async || (!cluster.directory().await.shards.contains_key(&victim)).then_some(());
    eventually("the takeover", taken_over).await;
    let (mut inside, pause) = inside.finish().await;
    let (_afar, felt) = afar.finish().await;
    assert_eq!(inside.view().tile(), stood);

    walk(&mut inside, Direction::South).await;
    let stood = inside.view().tile();
    mend.inspect(|mend| mend(cluster));
    let after = cluster.settle().await.shards;
    assert_eq!(after.len(), before.len() - usize::from(mend.is_none()));
    assert!(before.keys().all(|id| after.contains_key(id) == (*id != victim)), "{after:?}");
    let (inside, _) = Probe::start(inside).finish().await;
    assert_eq!(inside.view().tile(), stood, "the old owner changes nothing");

    let outcome = drill.finish().await;
    outcome.assert_none(&["disconnects"]);
    format!(
        "no disconnect; back in {pause} ms (slowest bot {} ms); {} bots not where they stood; \
         longest pause out of sight of its block {felt} ms",
        outcome.most("longest_pause_ms"),
        outcome.total("step_backs"),
    )
}

async fn index_of(cluster: &Cluster, shard: ShardId) -> usize {
    let address = &cluster.directory().await.shards[&shard].address;
    cluster.shards.iter().position(|shard| shard.address.to_string() == *address).unwrap()
}
