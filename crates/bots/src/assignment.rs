//! Where each bot starts, and the part that it plays there.

use std::time::Duration;

use pampa_store::{Directory, Store, StoreError};
use pampa_world::{Cell, DIRECTIONS, Direction, Tile, World};
use rand::{rngs::SmallRng, seq::SliceRandom};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::{Instant, sleep};

use super::{
    BotsError, Scenario,
    gait::{Gait, Lane, walk},
};

/// A patch of land with fewer tiles is a pocket, where a bot would only bump into walls.
const SMALLEST_PATCH: usize = 30;
/// How far from where new players appear the strollers keep.
const STROLL: u32 = 14;
/// How long ownership must stay the same before its borders are taken for the real ones.
const STEADY: Duration = Duration::from_millis(1500);
const STEADY_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    /// Where it starts, and where it is put back if the game takes it away.
    pub home: Tile,
    pub gait: Gait,
}

pub fn cast(
    scenario: Scenario,
    count: usize,
    share: f64,
    world: &World,
    directory: &Directory,
    rng: &mut SmallRng,
) -> Result<Vec<Part>, BotsError> {
    let (mut homes, gait) = match scenario {
        Scenario::Spread => (share_of_land(world, share), Gait::Roam),
        Scenario::Idle => (share_of_land(world, share), Gait::Stand),
        Scenario::Crowd => {
            let mut land = main_land(world);
            let centre = roomiest_view(world, &land);
            land.retain(|&tile| centre.touches(world.geometry().subregion_cell(tile)));
            (land, Gait::Within(centre))
        }
        Scenario::Stroll => {
            let near = |tile: Tile| tile.distance(world.start) <= STROLL;
            let land = flood(world, world.start, near, &mut FxHashSet::default());
            (land, Gait::Amble { centre: world.start, steps: STROLL })
        }
        Scenario::Border | Scenario::Items => {
            let mut lanes = lanes(world, directory, rng);
            if scenario == Scenario::Items {
                // Two to a lane, so that each has somebody to hand things to.
                lanes.truncate(count.div_ceil(2));
            }
            let parts: Vec<Part> = lanes.iter().cycle().take(count).map(pacer).collect();
            return if lanes.is_empty() { Err(BotsError::NoBorder) } else { Ok(parts) };
        }
    };
    if homes.len() < count {
        return Err(BotsError::NoRoom { room: homes.len(), count });
    }
    let (chosen, _) = homes.partial_shuffle(rng, count);
    Ok(chosen.iter().map(|&home| Part { home, gait }).collect())
}

/// Gives new lanes to the bots whose own no longer cross a shard border, and lists those bots.
pub fn recast(
    parts: &mut [Part],
    world: &World,
    directory: &Directory,
    rng: &mut SmallRng,
) -> Vec<usize> {
    let mut users: FxHashMap<Lane, usize> = FxHashMap::default();
    let mut stranded = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match part.gait {
            Gait::Pace(lane) if !is_border(world, directory, lane.near, lane.far()) => {
                stranded.push(index);
            }
            Gait::Pace(lane) => *users.entry(lane).or_default() += 1,
            _ => {}
        }
    }
    let mut lanes = if stranded.is_empty() { Vec::new() } else { lanes(world, directory, rng) };
    if lanes.is_empty() {
        return Vec::new();
    }
    lanes.sort_by_key(|lane| users.get(lane).copied());
    // As many as were lost, so that those who shared a lane still have company.
    let lost: FxHashSet<Tile> = stranded.iter().map(|&index| parts[index].home).collect();
    lanes.truncate(lost.len());
    for (&index, lane) in stranded.iter().zip(lanes.iter().cycle()) {
        parts[index] = pacer(lane);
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

fn pacer(&lane: &Lane) -> Part {
    Part { home: lane.near, gait: Gait::Pace(lane) }
}

/// Every place where a bot can pace across a shard border, in random order.
fn lanes(world: &World, directory: &Directory, rng: &mut SmallRng) -> Vec<Lane> {
    let [width, height] = world.geometry().region_size().map(|side| side as i32);
    let mut lanes = Vec::new();
    for region in world.layout.regions() {
        let origin = world.geometry().origin(world.layout.cell(region));
        let east = (0..height).map(|y| (origin.offset(width - 1, y), Direction::East));
        let south = (0..width).map(|x| (origin.offset(x, height - 1), Direction::South));
        let edge = east.chain(south).map(|(near, across)| Lane { near, across });
        lanes.extend(
            edge.filter(|l| is_border(world, directory, l.near, l.far()) && l.is_open(world)),
        );
    }
    lanes.shuffle(rng);
    lanes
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
    seen.insert(start);
    let (mut patch, mut next) = (vec![start], 0);
    while let Some(&tile) = patch.get(next) {
        for direction in DIRECTIONS {
            let to = tile.toward(direction);
            if inside(to) && !seen.contains(&to) && walk(world, tile, direction).is_some() {
                seen.insert(to);
                patch.push(to);
            }
        }
        next += 1;
    }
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
