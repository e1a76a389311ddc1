//! The places that roads lead to: the town, villages, ruins and camps.

use rand::RngExt;

use super::{
    canvas::{Canvas, rim, span},
    definitions::*,
    town,
};
use pampa_world::{Area, Feature, Ground, Tile};

/// Tiles between neighbouring sites.
const SPACING: i32 = 140;
/// No site's centre is nearer than this to the world's edge, but for the town of a tiny world.
const INLAND: i32 = 90;

const NAMES: [&str; 12] = [
    "Sauce",
    "Tala",
    "Ceibo",
    "Cardal",
    "Junco",
    "Caldén",
    "Totora",
    "Chañar",
    "Aromo",
    "Molle",
    "Espinillo",
    "Piquillín",
];

pub(super) struct Site {
    /// Its column and row among the sites. The town is at (0, 0).
    pub place: (i32, i32),
    pub centre: Tile,
}

/// Sites on a loose grid, the nearest to the town first.
pub(super) fn plan(canvas: &mut Canvas, plane: Area) -> Vec<Site> {
    let reach = |side: i32| (side / 2 - INLAND).max(0) / SPACING;
    let (across, down) = (reach(plane.width), reach(plane.height));
    let mut sites = Vec::new();
    for place in (-down..=down).flat_map(|y| (-across..=across).map(move |x| (x, y))) {
        let mut centre = plane.centre().offset(place.0 * SPACING, place.1 * SPACING);
        if place != (0, 0) {
            centre = canvas.somewhere(Area::new(centre, 1, 1).grown(22));
        }
        sites.push(Site { place, centre });
    }
    sites.sort_by_key(|site| site.place.0.abs() + site.place.1.abs());
    sites
}

/// Returns the tiles where stairs could lead down, the town's first.
pub(super) fn build(canvas: &mut Canvas, sites: &[Site]) -> Vec<Tile> {
    let mut stairs = Vec::new();
    for (index, site) in sites.iter().enumerate() {
        let name = match index / NAMES.len() {
            0 => NAMES[index].to_owned(),
            round => format!("{} {}", NAMES[index % NAMES.len()], round + 1),
        };
        // The three kinds take turns, so that no two neighbours are alike.
        match (site.place.0 + 2 * site.place.1).rem_euclid(3) {
            _ if site.place == (0, 0) => stairs.push(town::town(canvas, site.centre)),
            0 => town::village(canvas, site.centre, &name),
            1 => stairs.push(ruin(canvas, site.centre, &name)),
            _ => camp(canvas, site.centre, &name),
        }
    }
    stairs
}

fn ruin(canvas: &mut Canvas, centre: Tile, name: &str) -> Tile {
    let hall = Area::new(centre, 1, 1).grown(8);
    clearing(canvas, centre, 14);
    for tile in hall.tiles() {
        let ground = if canvas.chance(0.8) { Ground::Paving } else { Ground::Dirt };
        canvas.paint(tile, ground, Feature::None);
    }
    for tile in rim(hall).chain(rim(hall.grown(-4))) {
        let doorway = (tile.x - centre.x).abs() <= 1 || (tile.y - centre.y).abs() <= 1;
        if !doorway && canvas.chance(0.75) {
            canvas.put(tile, Feature::Wall);
        }
    }
    canvas.taken.extend([centre, centre.offset(0, 1)]);
    canvas.populate(hall, &[SKELETON, SKELETON, SKELETON, ZOMBIE, BAT, BAT]);
    canvas.item(centre.offset(2, -2), POTION, 2);
    canvas.zone(hall.grown(6), &[("name", &format!("Ruins of {name}"))]);
    centre
}

fn camp(canvas: &mut Canvas, centre: Tile, name: &str) {
    let yard = Area::new(centre, 1, 1).grown(11);
    clearing(canvas, centre, 13);
    for tile in yard.tiles() {
        let gate = (tile.x - centre.x).abs() <= 2 || (tile.y - centre.y).abs() <= 2;
        if !gate && (9.5..10.9).contains(&span(tile, centre)) {
            canvas.put(tile, Feature::Fence);
        }
    }
    canvas.put(centre, Feature::Torch);
    canvas.put_around(centre, Feature::Furniture, &[(-5, -4), (-4, -4), (5, -5), (4, 5), (-5, 4)]);
    let (who, band) = canvas.pick(&[(GOBLIN, "Goblins"), (BANDIT, "Bandits")]);
    canvas.populate(yard.grown(-5), &[who; 7]);
    let (gold, prize) = (canvas.rng.random_range(40..120), canvas.pick(&[SWORD, HELMET, SHIELD]));
    canvas.item(centre.offset(-4, -3), GOLD, gold);
    canvas.item(centre.offset(4, 4), prize, 1);
    canvas.zone(yard.grown(3), &[("name", &format!("Camp of the {name} {band}"))]);
}

/// Bare earth with a ragged edge.
fn clearing(canvas: &mut Canvas, centre: Tile, radius: i32) {
    for tile in Area::new(centre, 1, 1).grown(radius).tiles() {
        if canvas.chance((f64::from(radius) - span(tile, centre)) / 2.0) {
            canvas.paint(tile, Ground::Dirt, Feature::None);
        }
    }
}
