//! A cluster under load, for something to go wrong in.

use std::{path::PathBuf, time::Duration};

use pampa_client::Client;
use pampa_tests::{Cluster, Plan, Process, Signal, assert_clean, real_world, walk, within};
use pampa_world::{DIRECTIONS, Direction, ShardId, Tile};
use serde_json::Value;
use tokio::{
    sync::oneshot,
    task::JoinHandle,
    time::{Instant, sleep},
};

const TRADERS: u64 = 60;

pub struct Drill {
    walkers: Process,
    traders: Process,
    count: u64,
    pub cluster: Cluster,
}

/// The bots' reports, which showed no violation.
pub struct Outcome {
    walkers: Value,
    traders: Value,
}

impl Drill {
    /// Two gateways on `ao-013`, or on the generated world without it. No bot walks yet.
    pub async fn cluster(plan: Plan) -> Cluster {
        let world: Option<PathBuf> = real_world("ao-013").await;
        Cluster::start(Plan { world, gateways: 2, ..plan }).await
    }

    /// Sets a thousand bots walking, and some more trading on the shard borders.
    pub async fn start(cluster: Cluster) -> Self {
        let count = if cluster.plan.world.is_some() { 1000 } else { 200 };
        let mut walkers = cluster.bots(&format!("--count {count} --seconds 604800 --check"));
        walkers.wait_for("the bots are walking").await;
        // Last of all, as their account of items allows for nobody else being given a kit.
        let flags = format!("--scenario items --count {TRADERS} --seconds 604800 --check");
        let mut traders = cluster.bots(&flags);
        traders.wait_for("the bots are walking").await;
        // Not a wait for anything: it puts steps and transfers in flight.
        sleep(Duration::from_secs(1)).await;
        Self { walkers, traders, count, cluster }
    }

    /// Stops the bots, and panics unless every view is true and every item accounted for.
    pub async fn finish(&mut self) -> Outcome {
        self.walkers.signal(Signal::SIGINT);
        self.traders.signal(Signal::SIGINT);
        let (walkers, traders) = (self.walkers.early_json().await, self.traders.early_json().await);
        assert_clean(&walkers, self.count);
        assert_clean(&traders, TRADERS);
        assert!(traders["items"]["given"].as_u64() > Some(0), "{traders:#}");
        Outcome { walkers, traders }
    }
}

impl Outcome {
    pub fn total(&self, field: &str) -> u64 {
        self.both(field).iter().sum()
    }

    pub fn most(&self, field: &str) -> u64 {
        self.both(field).into_iter().max().unwrap()
    }

    #[track_caller]
    pub fn assert_none(&self, fields: &[&str]) {
        for field in fields {
            assert_eq!(self.total(field), 0, "{field}\n{:#}\n{:#}", self.walkers, self.traders);
        }
    }

    fn both(&self, field: &str) -> [u64; 2] {
        [&self.walkers, &self.traders].map(|report| report[field].as_u64().unwrap())
    }
}

/// A player in a clearing whose whole view is, or is not, in the block of `shard`.
pub async fn player(cluster: &Cluster, name: &str, shard: ShardId, inside: bool) -> Client {
    let (layout, directory) = (&cluster.world.layout, cluster.directory().await);
    let wanted = |tile: Tile| {
        let mut view = layout.view(layout.subregion_at(tile).unwrap());
        view.all(|subregion| (directory.owner(subregion.region()) == Some(shard)) == inside)
    };
    let mut client = cluster.player(name, cluster.clearing(wanted).await).await;
    walk(&mut client, Direction::North).await;
    client
}

/// The shard with the most of the main plane.
pub async fn main_shard(cluster: &Cluster) -> ShardId {
    let (world, directory) = (&cluster.world, cluster.directory().await);
    let share = |shard: &ShardId| {
        let block = directory.block(Some(*shard));
        block.filter(|&region| world.layout.cell(region).plane == world.start.plane).count()
    };
    directory.shards.keys().copied().max_by_key(share).unwrap()
}

/// A player who keeps turning on the spot, and times each answer. It does not resume.
pub struct Probe {
    stop: oneshot::Sender<()>,
    task: JoinHandle<(Client, Duration)>,
}

impl Probe {
    pub fn start(mut client: Client) -> Self {
        let (stop, mut stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            let mut longest = Duration::ZERO;
            for direction in DIRECTIONS.into_iter().cycle() {
                let (last, sent) = (stopped.try_recv().is_ok(), Instant::now());
                let turn = client.turn(direction).await.unwrap();
                assert_eq!(client.answer(turn).await.unwrap(), Ok(()));
                longest = longest.max(sent.elapsed());
                if last {
                    break;
                }
                sleep(Duration::from_millis(50)).await;
            }
            (client, longest)
        });
        Self { stop, task }
    }

    /// Waits for one more answer, and returns the player and the longest wait in milliseconds.
    pub async fn finish(self) -> (Client, u128) {
        _ = self.stop.send(());
        let (client, longest) = within("a probe's answer", self.task).await.unwrap();
        (client, longest.as_millis())
    }
}
