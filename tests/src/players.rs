//! Putting players and bots in a cluster's world, and looking at what its shards hold.

use pampa_client::{Client, Gateways};
use pampa_proto::{
    rpc::{Rpc, ShardClient},
    shard::{Empty, HoldRequest},
};
use pampa_world::EntityInfo;
use pampa_world::{DIRECTIONS, Direction, Kind, Step, Tile};
use serde_json::Value;

use crate::{Cluster, Process, Shard, eventually, within};

/// A step from one shard's block into another's.
#[derive(Clone, Copy, Debug)]
pub struct Border {
    pub from: Tile,
    pub direction: Direction,
    pub to: Tile,
}

impl Cluster {
    /// Every gateway that was started, without TLS.
    pub fn gateway_list(&self) -> Gateways {
        Gateways::plain(self.gateways.iter().map(|gateway| gateway.tcp))
    }

    /// Makes a character at `tile`, or moves it there if it is out of the world. Returns its token.
    pub async fn enlist(&self, name: &str, tile: Tile) -> String {
        let bots = self.store.create_bots(&self.world.layout, &[(name.into(), tile)]).await;
        bots.expect("making a character").remove(0).token
    }

    /// A player in the world at `tile`, or the free tile nearest to it, through the first gateway.
    pub async fn player(&self, name: &str, tile: Tile) -> Client {
        self.player_through(0, name, tile).await
    }

    pub async fn player_through(&self, gateway: usize, name: &str, tile: Tile) -> Client {
        let token = self.enlist(name, tile).await;
        let mut client = self.connect(gateway).await;
        within("a player to enter", client.resume(&token)).await.expect("entering the world");
        client
    }

    /// As [`player`](Self::player), with the role `staff`.
    pub async fn staff(&self, name: &str, tile: Tile) -> Client {
        self.enlist(name, tile).await;
        self.store.set_role(name, "staff").await.expect("giving a role");
        self.player(name, tile).await
    }

    /// Starts `pampa bots --json` with every gateway and `flags`, which are split at spaces.
    pub fn bots(&self, flags: &str) -> Process {
        let mut command = self.pampa(&["bots", "--json"]);
        for gateway in &self.gateways {
            command.args(["--gateway", &gateway.tcp.to_string()]);
        }
        Process::spawn("bots", command.args(flags.split_whitespace()))
    }

    /// The shard that owns `tile`.
    pub async fn shard_at(&mut self, tile: Tile) -> &mut Shard {
        let directory = self.directory().await;
        let owner = self.world.layout.region_at(tile).and_then(|region| directory.owner(region));
        let address = &directory.shards[&owner.expect("an owner for the tile")].address;
        let shard = self.shards.iter_mut().find(|shard| shard.address.to_string() == *address);
        shard.expect("the owner is one of the cluster's")
    }

    /// A shard border with open land for two steps all round, as far from any creature as can be.
    pub async fn border(&self) -> Border {
        let directory = self.directory().await;
        let owner = |tile| self.world.layout.region_at(tile).and_then(|r| directory.owner(r));
        let creatures = self.creatures().await;
        self.main_plane()
            .flat_map(|from| [Direction::East, Direction::South].map(|way| (from, way)))
            .map(|(from, direction)| Border { from, direction, to: from.toward(direction) })
            .filter(|b| owner(b.from) != owner(b.to))
            .filter(|b| b.from.around(2).chain(b.to.around(2)).all(|tile| self.is_open(tile)))
            .max_by_key(|b| creatures.iter().map(|creature| creature.distance(b.from)).min())
            .expect("open land on a shard border")
    }

    /// A `wanted` tile with open land for four steps all round, far from any creature.
    pub async fn clearing(&self, wanted: impl Fn(Tile) -> bool) -> Tile {
        let creatures = self.creatures().await;
        self.main_plane()
            .filter(|tile| tile.x % 5 == 0 && tile.y % 5 == 0)
            .filter(|&centre| wanted(centre) && centre.around(4).all(|tile| self.is_open(tile)))
            .max_by_key(|&centre| creatures.iter().map(|creature| creature.distance(centre)).min())
            .expect("a clearing")
    }

    /// Every entity that the shards in the directory have in the world.
    pub async fn inspect(&self) -> Vec<EntityInfo> {
        let mut records = Vec::new();
        for mut shard in self.shard_clients().await {
            let mut parts = shard.inspect(Empty {}).await.expect("inspecting").into_inner();
            while let Some(part) = parts.message().await.expect("a part of an inspection") {
                records
                    .extend(part.entities.into_iter().flat_map(|e| e.info).map(EntityInfo::from));
            }
        }
        records
    }

    /// Stops creatures and timers on every shard for up to 30,000 ms. 0 lets them go on.
    pub async fn hold(&self, millis: u32) {
        for mut shard in self.shard_clients().await {
            shard.hold(HoldRequest { millis }).await.expect("holding a shard");
        }
    }

    /// Where the bodies and doors are that are not players.
    async fn creatures(&self) -> Vec<Tile> {
        let all = self.inspect().await.into_iter();
        all.filter(|r| matches!(r.kind, Kind::Creature | Kind::Fixture)).map(|r| r.tile).collect()
    }

    pub(crate) fn main_plane(&self) -> impl Iterator<Item = Tile> {
        let cells = self.world.layout.regions().map(|region| self.world.layout.cell(region));
        let cells = cells.filter(|cell| cell.plane == self.world.start.plane);
        cells.flat_map(|cell| self.world.geometry().tiles(cell))
    }

    fn is_open(&self, tile: Tile) -> bool {
        let walks = |&way| self.world.step(tile, way) == Step::Walk(tile.toward(way));
        self.world.terrain(tile).is_land() && DIRECTIONS.iter().all(walks)
    }

    async fn shard_clients(&self) -> Vec<ShardClient> {
        let mut clients = Vec::new();
        for shard in self.directory().await.shards.values() {
            clients.push(Rpc::default().connect(&shard.address).await.expect("reaching a shard"));
        }
        clients
    }
}

/// Takes one step, trying again for as long as a passer-by is in the way.
pub async fn walk(client: &mut Client, direction: Direction) {
    eventually("a step to be accepted", async || {
        let step = client.step(direction).await.expect("sending a step");
        client.answer(step).await.expect("an answer to a step").ok()
    })
    .await;
}

/// Takes a step whichever way is open, and returns the new place.
pub async fn wander(client: &mut Client) -> Tile {
    let mut ways = DIRECTIONS.into_iter().cycle();
    eventually("a step", async || {
        let step = client.step(ways.next()?).await.expect("sending a step");
        client.answer(step).await.expect("an answer to a step").ok().and(client.view().tile())
    })
    .await
}

/// Panics unless a report of `pampa bots --check` shows `count` true views, none of them lost.
#[track_caller]
pub fn assert_clean(report: &Value, count: u64) {
    assert_eq!(report["violations"], 0, "{report:#}");
    assert_eq!(report["connected"], count, "{report:#}");
    assert_eq!(report["views_checked"], count, "{report:#}");
    assert!(report["entities_checked"].as_u64() > Some(0), "{report:#}");
}
