//! A crypt of rooms and passages, and the dragon's cave below it.

use rand::RngExt;

use super::{
    canvas::{Canvas, span},
    definitions::*,
    land::Field,
};
use pampa_world::{Area, Feature, Ground, Tile};

/// The crypt is this many rooms wide and high.
const ROOMS: i32 = 7;

/// Digs both levels, and joins the crypt to as many of `stairs` as it has rooms to spare for.
pub(super) fn dig(canvas: &mut Canvas, crypt: Area, cave: Area, stairs: &[Tile]) {
    let rooms = rooms(canvas, crypt);
    let (mouth, lair) = hollow(canvas, cave);
    for (&above, room) in stairs.iter().zip(rooms.iter().step_by(5)) {
        canvas.stairs(above, room.centre());
    }
    canvas.stairs(rooms[rooms.len() - 1].centre(), mouth);

    let dwellers = [RAT, BAT, SLIME, SPIDER, SKELETON, SKELETON, ZOMBIE, GHOST];
    for (index, &room) in (0..).zip(&rooms).skip(1) {
        let depth = (index % ROOMS + index / ROOMS) as usize / 2;
        for _ in 0..canvas.rng.random_range(1..=4) {
            let (tile, who) = (canvas.somewhere(room), canvas.pick(&dwellers[depth..depth + 2]));
            canvas.creature(tile, who);
        }
        let loot = [(GOLD, 30), (GOLD, 60), (POTION, 1), (BONE, 1), (GEM, 1), (AXE, 1)];
        let (tile, (item, amount)) = (canvas.somewhere(room), canvas.pick(&loot));
        canvas.item(tile, item, amount);
    }
    canvas.creature(lair, DRAGON);
    for (item, amount) in [(GOLD, 500), (GOLD, 300), (GEM, 3), (MAIL, 1)] {
        canvas.item(lair.offset(0, -3), item, amount);
    }
    for _ in 0..30 {
        let (tile, who) = (canvas.somewhere(cave), canvas.pick(&[BAT, SLIME, SPIDER, GOLEM]));
        if span(tile, mouth) > 12.0 {
            canvas.creature(tile, who);
        }
    }
}

fn rooms(canvas: &mut Canvas, crypt: Area) -> Vec<Area> {
    canvas.fill(crypt, Ground::Cave, Feature::Cliff);
    let (width, height) = (crypt.width / ROOMS, crypt.height / ROOMS);
    let mut rooms: Vec<Area> = Vec::new();
    for index in 0..ROOMS * ROOMS {
        let plot = crypt.corner.offset(index % ROOMS * width, index / ROOMS * height);
        let corner = canvas.somewhere(Area::new(plot.offset(3, 3), 5, 6));
        let room =
            Area::new(corner, canvas.rng.random_range(9..15), canvas.rng.random_range(8..14));
        canvas.fill(room.grown(1), Ground::Paving, Feature::Wall);
        canvas.fill(room, Ground::Paving, Feature::None);
        canvas.put_around(corner, Feature::Torch, &[(0, 0), (room.width - 1, 0)]);
        if canvas.chance(0.4) {
            for east in (2..room.width - 2).step_by(2) {
                canvas.put(corner.offset(east, 1), Feature::Grave);
            }
        }
        rooms.push(room);
    }
    for (index, room) in (0..).zip(&rooms) {
        let west = (index % ROOMS > 0).then(|| index - 1);
        let north = (index >= ROOMS).then(|| index - ROOMS);
        let mut ways: Vec<i32> = west.into_iter().chain(north).collect();
        if ways.len() == 2 && canvas.chance(0.7) {
            ways = vec![canvas.pick(&ways)];
        }
        for way in ways {
            passage(canvas, room.centre(), rooms[way as usize].centre());
        }
    }
    rooms
}

fn passage(canvas: &mut Canvas, from: Tile, to: Tile) {
    let across = (from.x.min(to.x)..=from.x.max(to.x)).map(|x| Tile { x, ..from });
    let down = (from.y.min(to.y)..=from.y.max(to.y)).map(|y| Tile { y, ..to });
    for tile in across.chain(down).flat_map(|tile| Area::new(tile, 2, 2).tiles()) {
        canvas.put(tile, Feature::None);
    }
}

/// Returns where the cave is entered, and where the dragon lies.
fn hollow(canvas: &mut Canvas, cave: Area) -> (Tile, Tile) {
    let rock = Field::new(canvas, cave, 20.0, 2);
    let (mouth, lair) = (cave.last().offset(-14, -12), cave.corner.offset(24, 20));
    for tile in cave.tiles() {
        let from_middle = span(tile, cave.centre()) / f64::from(cave.width / 2);
        let open = span(tile, mouth) < 5.0 || span(tile, lair) < 9.0;
        let (ground, feature) = match rock.at(tile) + from_middle.powi(6) {
            _ if open => (Ground::Cave, Feature::None),
            _ if !cave.grown(-2).contains(tile) => (Ground::Cave, Feature::Cliff),
            ..-0.42 => (Ground::Lava, Feature::None),
            ..0.25 => (Ground::Cave, Feature::None),
            _ => (Ground::Cave, Feature::Cliff),
        };
        canvas.paint(tile, ground, feature);
    }
    for step in 0..=100 {
        let between = |from: i32, to: i32| from + (to - from) * step / 100;
        let tile = Tile { x: between(mouth.x, lair.x), y: between(mouth.y, lair.y), ..mouth };
        canvas.fill(Area::new(tile, 2, 2), Ground::Cave, Feature::None);
    }
    (mouth, lair)
}
