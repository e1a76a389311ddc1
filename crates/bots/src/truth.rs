//! What the shards themselves hold, and how a view differs from it.
//!
//! It shares no code with the replica or the geometry, so that a fault there cannot hide here.

use std::time::Duration;

use pampa_proto::{
    client::Welcome,
    feed::EntityInfo,
    rpc::Rpc,
    shard::{Empty, HoldRequest, Inspected},
};
use pampa_store::Directory;
use pampa_world::{Cell, EntityId, Kind, Tile};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::{Instant, sleep, timeout};

use crate::{BotsError, Scenario, ledger::Stock, swarm::Swarm};
use pampa_client::{Entity, View};

const CALL_LIMIT: Duration = Duration::from_secs(10);
const READ_LIMIT: Duration = Duration::from_secs(20);

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Plane, column and row in the grid of subregions.
type Square = [i64; 3];

/// Every entity in the world.
#[derive(Debug, Default)]
pub struct Truth {
    entities: FxHashMap<EntityId, Inspected>,
    /// The same entities, in a form that is quick to go through once for each view.
    places: Vec<(EntityId, Tile)>,
    /// Those that more than one shard had.
    doubled: Vec<EntityId>,
    /// Other people's characters that have not stood still, and that no view is judged on.
    moving: FxHashSet<EntityId>,
    /// The database's items, in the scenario that moves them.
    pub stock: Option<Stock>,
}

impl Truth {
    pub fn new(all: impl IntoIterator<Item = Inspected>) -> Self {
        let mut truth = Self::default();
        for inspected in all {
            let Some(info) = &inspected.info else { continue };
            let id = EntityId(info.id);
            truth.places.push((id, tile_of(info)));
            truth.doubled.extend(truth.entities.insert(id, inspected).map(|_| id));
        }
        truth
    }

    /// Asks every shard in the directory. With `hold`, each first stops its creatures for so long.
    pub async fn read(swarm: &Swarm, rpc: &Rpc, hold: Option<Duration>) -> Result<Self, String> {
        let store = &swarm.store;
        let directory = store.directory(&Directory::default()).await.map_err(|e| e.to_string())?;
        let mut all = Vec::new();
        for (id, shard) in &directory.shards {
            let read = timeout(CALL_LIMIT, inspect(rpc, &shard.address, hold, &mut all)).await;
            read.unwrap_or_else(|late| Err(late.into()))
                .map_err(|cause| format!("shard {id} at {}: {cause}", shard.address))?;
        }
        let mut truth = Self::new(all);
        if swarm.settings.scenario == Scenario::Items {
            truth.stock = Some(Stock::new(store.all_items().await.map_err(|e| e.to_string())?));
        }
        Ok(truth)
    }

    /// Tries for long enough that a dead shard has left the directory.
    pub async fn read_with_retries(swarm: &Swarm, rpc: &Rpc) -> Result<Self, BotsError> {
        let give_up = Instant::now() + READ_LIMIT;
        loop {
            match Self::read(swarm, rpc, None).await {
                Err(_) if Instant::now() < give_up => sleep(Duration::from_millis(200)).await,
                read => return read.map_err(BotsError::Inspect),
            }
        }
    }

    /// Excuses the characters of others that came, went or changed since `earlier`.
    pub fn ignore_moving(&mut self, earlier: &Self, is_ours: impl Fn(EntityId) -> bool) {
        for (&id, inspected) in self.entities.iter().chain(&earlier.entities) {
            let character = inspected.info.as_ref().is_some_and(|r| r.kind() == Kind::Character);
            if character && !is_ours(id) && self.entities.get(&id) != earlier.entities.get(&id) {
                self.moving.insert(id);
            }
        }
    }

    /// How often the bots were handed from shard to shard.
    pub fn handoffs_since(&self, before: &Self, swarm: &Swarm) -> u64 {
        let count = |truth: &Self, id| truth.entities.get(id).map(|entity| entity.handoffs);
        let rise = |id| count(self, id)?.checked_sub(count(before, id)?);
        swarm.indices.keys().filter_map(rise).map(u64::from).sum()
    }

    /// Breaks of "an entity has one live copy, and a tile one body", and misplaced items.
    pub fn faults(&self) -> Vec<String> {
        let doubled = self.doubled.iter().map(|id| format!("P4: entity {id} has two live copies"));
        let mut faults: Vec<String> = doubled.collect();
        let mut bodies = FxHashMap::default();
        let infos = || self.entities.values().filter_map(|entity| entity.info.as_ref());
        for info in infos() {
            let (id, tile) = (info.id, tile_of(info));
            let is_body = info.solid && matches!(info.kind(), Kind::Character | Kind::Creature);
            if is_body
                && !self.moving.contains(&EntityId(id))
                && let Some(other) = bodies.insert(tile, id)
            {
                faults.push(format!("P4: entities {id} and {other} both stand at {tile}"));
            }
        }
        if let Some(stock) = &self.stock {
            faults.extend(stock.compare_ground(infos().filter(|r| r.kind() == Kind::Item)));
        }
        faults
    }

    /// The number of entities in a view that is true, or the first thing that is wrong with it.
    pub fn compare(&self, view: &View) -> Result<usize, String> {
        let (Some(welcome), Some(player), Some(named)) =
            (view.welcome(), view.player(), view.subregion())
        else {
            return Err("is not in the world".into());
        };
        let own = self.info(player.id).ok_or("is on no shard")?;
        let (tile, heading) = (tile_of(own), own.heading());
        // In an instance, a client's tiles name the plane that it is a copy of.
        let real = |told: Tile| Tile { plane: view.instance().unwrap_or(told.plane), ..told };
        let named = Cell { plane: view.instance().unwrap_or(named.plane), ..named };
        if (player.tile.map(real), player.heading, &player.details.state)
            != (Some(tile), heading, &own.state)
        {
            let (tile, heading, state) = (player.tile, player.heading, &player.details.state);
            return Err(format!("takes itself for {tile:?} {heading:?} {state:?}, but is {own:?}"));
        }
        self.stock.as_ref().map_or(Ok(()), |stock| stock.compare_inventory(player))?;
        let centre = square(welcome, tile);
        if centre != [i64::from(named.plane), named.column.into(), named.row.into()] {
            return Err(format!("is in subregion {centre:?}, but was told {named:?}"));
        }

        let far = welcome.region_width.max(welcome.region_height);
        let is_near = |other: Tile| {
            other.plane == tile.plane
                && other.x.abs_diff(tile.x).max(other.y.abs_diff(tile.y)) <= far
        };
        let in_view = |other: Tile| {
            is_near(other)
                && square(welcome, other).iter().zip(centre).all(|(a, b)| (a - b).abs() <= 1)
        };
        let sight = &self.entities[&player.id].sight;
        let is_visible = |id| {
            let tags = self.info(id).map_or(&[][..], |info| &info.seen_by);
            tags.is_empty() || tags.iter().any(|tag| sight.contains(tag))
        };
        let judged = |id: &EntityId| !self.moving.contains(id);
        for (id, place) in self.places.iter().filter(|(_, place)| in_view(*place)) {
            if *id != player.id
                && judged(id)
                && is_visible(*id)
                && !view.entities().contains_key(id)
            {
                return Err(format!("lacks entity {id} at {place}"));
            }
        }
        let mut compared = 0;
        for (&id, seen) in view.entities().iter().filter(|(id, _)| judged(id)) {
            match self.info(id) {
                Some(it)
                    if in_view(tile_of(it))
                        && is_visible(id)
                        && is_same(seen, real(seen.tile), it) =>
                {
                    compared += 1
                }
                it => return Err(format!("holds entity {id} as {seen:?}, but it is {it:?}")),
            }
        }
        Ok(compared)
    }

    fn info(&self, id: EntityId) -> Option<&EntityInfo> {
        self.entities.get(&id)?.info.as_ref()
    }
}

async fn inspect(
    rpc: &Rpc,
    address: &str,
    hold: Option<Duration>,
    all: &mut Vec<Inspected>,
) -> Result<(), Failure> {
    let mut shard = rpc.connect(address).await?;
    if let Some(hold) = hold {
        shard.hold(HoldRequest { millis: hold.as_millis() as u32 }).await?;
    }
    let mut parts = shard.inspect(Empty {}).await?.into_inner();
    while let Some(part) = parts.message().await? {
        all.extend(part.entities);
    }
    Ok(())
}

fn square(welcome: &Welcome, tile: Tile) -> Square {
    let cut = |at: i32, side: u32| (4 * i64::from(at)).div_euclid(side.into());
    [tile.plane.into(), cut(tile.x, welcome.region_width), cut(tile.y, welcome.region_height)]
}

fn tile_of(info: &EntityInfo) -> Tile {
    info.tile.unwrap_or_default().into()
}

fn is_same(seen: &Entity, tile: Tile, real: &EntityInfo) -> bool {
    let Entity {
        kind, heading, name, definition, amount, solid, state, step_ms, live_tile, ..
    } = seen;
    (*kind, tile, *heading, &**name) == (real.kind(), tile_of(real), real.heading(), &*real.name)
        && (*definition, *amount, *solid) == (real.definition, real.amount, real.solid)
        && (*step_ms, *live_tile) == (real.step_ms, real.live_tile.map(Into::into))
        && *state == real.state
}

#[cfg(test)]
mod tests;
