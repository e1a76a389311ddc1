//! Where each bot starts, and how it moves there.

use std::time::Duration;

use pampa_store::{Directory, Store, StoreError};
use pampa_world::{Cell, DIRECTIONS, Direction, Tile, World};
use pathfinding::prelude::bfs_reach;
use rand::{rngs::SmallRng, seq::SliceRandom};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::{Instant, sleep};

use crate::{
    BotsError, Scenario,
    movement::{Crossing, Movement, walk},
};

/// A patch of land with fewer tiles is a pocket, where a bot would only bump into walls.
const SMALLEST_PATCH: usize = 30;
/// How far from where new players appear the strollers keep.
const STROLL: u32 = 14;
/// How long ownership must stay the same before its borders are taken for the real ones.
const STEADY: Duration = Duration::from_millis(1500);
const STEADY_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    /// Where it starts, and where it is put back if the game takes it away.
    pub home: Tile,
    pub movement: Movement,
}

pub fn assign(
    scenario: Scenario,
    count: usize,
    share: f64,
    world: &World,
    directory: &Directory,
    rng: &mut SmallRng,
) -> Result<Vec<Assignment>, BotsError> {
    let (mut homes, movement) = match scenario {
        Scenario::Spread => (share_of_land(world, share), Movement::Roam),
        Scenario::Idle => (share_of_land(world, share), Movement::Stand),
        Scenario::Crowd => {
            let mut land = main_land(world);
            let centre = roomiest_view(world, &land);
            land.retain(|&tile| centre.touches(world.geometry().subregion_cell(tile)));
            (land, Movement::Within(centre))
        }
        Scenario::Stroll => {
            let near = |tile: Tile| tile.distance(world.start) <= STROLL;
            let land = flood(world, world.start, near, &mut FxHashSet::default());
            (land, Movement::Stroll { centre: world.start, steps: STROLL })
        }
        Scenario::Border | Scenario::Items => {
            let mut crossings = crossings(world, directory, rng);
            if scenario == Scenario::Items {
                // Two to a crossing, so that each has somebody to hand things to.
                crossings.truncate(count.div_ceil(2));
            }
            if crossings.is_empty() {
                return Err(BotsError::NoBorder);
            }
            return Ok(crossings.iter().cycle().take(count).map(patroller).collect());
        }
    };
    if homes.len() < count {
        return Err(BotsError::NoRoom { room: homes.len(), count });
    }
    let (chosen, _) = homes.partial_shuffle(rng, count);
    Ok(chosen.iter().map(|&home| Assignment { home, movement }).collect())
}

/// Gives new crossings to the bots whose own are no longer on a shard border, and lists those bots.
pub fn reassign(
    assignments: &mut [Assignment],
    world: &World,
    directory: &Directory,
    rng: &mut SmallRng,
) -> Vec<usize> {
    let mut users: FxHashMap<Crossing, usize> = FxHashMap::default();
    let mut stranded = Vec::new();
    for (index, assignment) in assignments.iter().enumerate() {
        let Movement::Patrol(crossing) = assignment.movement else { continue };
        if is_border(world, directory, crossing.near, crossing.far()) {
            *users.entry(crossing).or_default() += 1;
        } else {
            stranded.push(index);
        }
    }
    let mut crossings =
        if stranded.is_empty() { Vec::new() } else { crossings(world, directory, rng) };
    if crossings.is_empty() {
        return Vec::new();
    }
    crossings.sort_by_key(|crossing| users.get(crossing).copied());
    // As many as were lost, so that those who shared a crossing still have company.
    let lost: FxHashSet<Tile> = stranded.iter().map(|&index| assignments[index].home).collect();
    crossings.truncate(lost.len());
    for (&index, crossing) in stranded.iter().zip(crossings.iter().cycle()) {
        assignments[index] = patroller(crossing);
    }
    stranded
}

/// The directory once shards that have just started have shared the regions out.
pub async fn steady_directory(store: &Store) -> Result<Directory, StoreError> {
    let give_up = Instant::now() + STEADY_LIMIT;
    let mut last = store.directory(&Directory::default()).await?;
    loop {
        sleep(STEADY).await;
        let now = store.directory(&last).await?;
        if now.regions == last.regions && now.is_served() || Instant::now() > give_up {
            return Ok(now);
        }
        last = now;
    }
}

/// Whether two tiles have different owners.
pub fn is_border(world: &World, directory: &Directory, a: Tile, b: Tile) -> bool {
    let [a, b] = [a, b].map(|tile| world.layout.region_at(tile));
    a != b && a.and_then(|a| directory.owner(a)) != b.and_then(|b| directory.owner(b))
}

fn patroller(&crossing: &Crossing) -> Assignment {
    Assignment { home: crossing.near, movement: Movement::Patrol(crossing) }
}

/// Every place where a bot can walk across a shard border, in random order.
fn crossings(world: &World, directory: &Directory, rng: &mut SmallRng) -> Vec<Crossing> {
    let [width, height] = world.geometry().region_size().map(|side| side as i32);
    let mut crossings = Vec::new();
    for region in world.layout.regions() {
        let origin = world.geometry().origin(world.layout.cell(region));
        let east = (0..height).map(|y| (origin.offset(width - 1, y), Direction::East));
        let south = (0..width).map(|x| (origin.offset(x, height - 1), Direction::South));
        let edge = east.chain(south).map(|(near, across)| Crossing { near, across });
        crossings.extend(
            edge.filter(|l| is_border(world, directory, l.near, l.far()) && l.is_open(world)),
        );
    }
    crossings.shuffle(rng);
    crossings
}

/// Regions are numbered along a curve, so the first of them lie together.
fn share_of_land(world: &World, share: f64) -> Vec<Tile> {
    let mut land = main_land(world);
    land.truncate((land.len() as f64 * share).ceil() as usize);
    land
}

/// The land of the plane that holds the start, without its pockets.
fn main_land(world: &World) -> Vec<Tile> {
    let cells = world.layout.regions().map(|region| world.layout.cell(region));
    let tiles = cells.filter(|cell| cell.plane == world.start.plane);
    let (mut land, mut seen) = (Vec::new(), FxHashSet::default());
    for cell in tiles {
        // Region by region, which keeps the set small enough for the processor's cache.
        seen.clear();
        let inside = |tile| world.geometry().region_cell(tile) == cell;
        for tile in world.geometry().tiles(cell) {
            if world.terrain(tile).is_land() && !seen.contains(&tile) && world.is_standable(tile) {
                let patch = flood(world, tile, inside, &mut seen);
                land.extend(if patch.len() < SMALLEST_PATCH { &[][..] } else { &patch });
            }
        }
    }
    land
}

/// The tiles not yet `seen` that can be walked to from `start` while keeping `inside`.
fn flood(
    world: &World,
    start: Tile,
    inside: impl Fn(Tile) -> bool,
    seen: &mut FxHashSet<Tile>,
) -> Vec<Tile> {
    let steps = |&tile: &Tile| {
        let next = DIRECTIONS.into_iter().filter_map(move |way| walk(world, tile, way));
        next.filter(|&to| inside(to) && !seen.contains(&to))
    };
    let patch = Vec::from_iter(bfs_reach(start, steps));
    seen.extend(&patch);
    patch
}

/// The subregion whose view holds the most of `land`.
fn roomiest_view(world: &World, land: &[Tile]) -> Cell {
    let mut room: FxHashMap<Cell, usize> = FxHashMap::default();
    for &tile in land {
        *room.entry(world.geometry().subregion_cell(tile)).or_default() += 1;
    }
    let in_view = |centre: Cell| -> usize {
        let view = world.layout.subregion_in(centre).into_iter().flat_map(|c| world.layout.view(c));
        view.filter_map(|subregion| room.get(&world.layout.subregion_cell(subregion))).sum()
    };
    room.keys().copied().max_by_key(|&centre| (in_view(centre), centre)).unwrap_or_default()
}
