//! Safe places: the walled town where players start, and villages.

use super::{
    canvas::{Canvas, rim},
    definitions::*,
};
use pampa_world::{Area, City, Feature, Ground, Terrain, Tile};

/// A house's corner from the centre, its size, and what lies on its floor.
type House = (i32, i32, i32, i32, &'static [(u32, u32)]);

const TOWN_HOUSES: [House; 9] = [
    (-15, -11, 9, 7, &[(SWORD, 1), (SHIELD, 1), (HELMET, 1)]),
    (7, -11, 9, 7, &[(POTION, 3), (POTION, 2)]),
    (-25, -10, 8, 6, &[(LEATHER, 1)]),
    (18, -10, 7, 6, &[(BREAD, 3)]),
    (-12, -20, 8, 6, &[(GOLD, 25)]),
    (-23, -20, 8, 6, &[]),
    (7, 5, 10, 7, &[(BREAD, 2), (MEAT, 2)]),
    (-15, 5, 8, 6, &[(BOAT, 1), (BOAT, 1)]),
    (18, 12, 7, 6, &[(APPLE, 4)]),
];

const VILLAGE_HOUSES: [House; 3] =
    [(-11, -9, 8, 6, &[(BREAD, 2)]), (4, -10, 8, 7, &[(POTION, 1)]), (4, 4, 7, 6, &[(BOAT, 1)])];

/// Returns the tile of the graveyard's stairs.
pub(super) fn town(canvas: &mut Canvas, centre: Tile) -> Tile {
    let at = |east, south| centre.offset(east, south);
    let area = Area::new(at(-27, -22), 55, 45);
    green(canvas, area, centre, Ground::Paving);
    for tile in rim(area) {
        if canvas.ground(tile) != Ground::Paving {
            canvas.put(tile, Feature::Wall);
        }
    }
    canvas.fill(Area::new(at(-5, -4), 11, 9), Ground::Paving, Feature::None);
    canvas.put(centre, Feature::Well);
    canvas.put_around(centre, Feature::Torch, &[(-5, -4), (5, -4), (-5, 4), (5, 4)]);
    let trees = [(-4, -8), (4, -7), (-4, 9), (4, 8), (-19, 4), (21, 5), (4, 17), (10, 18)];
    canvas.put_around(centre, Feature::Tree, &trees);
    farm(canvas, Area::new(at(-24, 13), 17, 7));
    let stairs = graveyard(canvas, Area::new(at(5, -20), 15, 7));

    let start = at(0, 2);
    canvas.source.world.start = start;
    canvas.taken.extend(start.around(1));
    for house in TOWN_HOUSES {
        build(canvas, centre, house);
    }
    for (east, south) in [(-26, -2), (26, -2), (-2, -21), (2, 21)] {
        canvas.creature(at(east, south), GUARD);
    }
    for (east, south) in [(-4, -2), (8, 1), (-12, 0), (1, 10), (0, -12), (17, -1)] {
        canvas.creature(at(east, south), VILLAGER);
    }
    for (east, south, item, amount) in
        [(-3, 3, APPLE, 3), (3, 3, DAGGER, 1), (3, -2, GOLD, 10), (-2, -3, POTION, 1)]
    {
        canvas.item(at(east, south), item, amount);
    }
    found(canvas, area, "Ombú", start);
    stairs
}

pub(super) fn village(canvas: &mut Canvas, centre: Tile, name: &str) {
    let area = Area::new(centre, 1, 1).grown(13);
    green(canvas, area, centre, Ground::Road);
    canvas.put(centre.offset(-2, -2), Feature::Well);
    canvas.put(centre.offset(2, 2), Feature::Sign);
    farm(canvas, Area::new(centre.offset(-12, 4), 9, 7));
    canvas.taken.insert(centre);
    for house in VILLAGE_HOUSES {
        build(canvas, centre, house);
    }
    for (east, south) in [(-5, 0), (6, 1), (0, -6)] {
        canvas.creature(centre.offset(east, south), VILLAGER);
    }
    found(canvas, area, name, centre);
}

/// Clears the land, and lays two streets that cross at `centre`.
fn green(canvas: &mut Canvas, area: Area, centre: Tile, street: Ground) {
    for tile in area.tiles() {
        if (tile.x - centre.x).abs() <= 1 || (tile.y - centre.y).abs() <= 1 {
            canvas.paint(tile, street, Feature::None);
            continue;
        }
        let ground = match canvas.ground(tile) {
            ground @ (Ground::Snow | Ground::Sand) => ground,
            _ => Ground::Grass,
        };
        let flowers = ground == Ground::Grass && canvas.chance(0.06);
        canvas.paint(tile, ground, if flowers { Feature::Flowers } else { Feature::None });
    }
}

fn build(canvas: &mut Canvas, centre: Tile, (east, south, width, height, goods): House) {
    let house = Area::new(centre.offset(east, south), width, height);
    canvas.fill(house, Ground::Boards, Feature::Wall);
    canvas.fill(house.grown(-1), Ground::Boards, Feature::None);
    canvas.put_around(house.corner, Feature::Furniture, &[(1, 1), (width - 2, 1)]);
    let door = house.corner.offset(width / 2, height - 1);
    canvas.source.add_object(door, CLOSED_DOOR, 1);
    canvas.taken.extend([door, door.offset(-1, 0)]);
    canvas.fill(Area::new(door.offset(-1, 1), 2, 2), Ground::Road, Feature::None);
    house.tiles().for_each(|tile| canvas.source.add_flags(tile, Terrain::UNDER_ROOF));
    if goods.len() > 1 {
        canvas.put(door.offset(2, 1), Feature::Sign);
        canvas.creature(house.corner.offset(width / 2, 1), MERCHANT);
    }
    for (east, &(item, amount)) in (2..).step_by(2).zip(goods) {
        canvas.item(house.corner.offset(east, 3), item, amount);
    }
}

/// A fence round `area`, with a gap in the middle of its north and south sides.
fn enclose(canvas: &mut Canvas, area: Area, ground: Ground) {
    canvas.fill(area.grown(-1), ground, Feature::None);
    for tile in rim(area).filter(|tile| (tile.x - area.centre().x).abs() > 1) {
        canvas.put(tile, Feature::Fence);
    }
}

fn farm(canvas: &mut Canvas, area: Area) {
    enclose(canvas, area, Ground::Field);
    canvas.populate(area.grown(-1), &[CHICKEN, CHICKEN, SHEEP]);
}

fn graveyard(canvas: &mut Canvas, area: Area) -> Tile {
    enclose(canvas, area, Ground::Dirt);
    let graves = [(-5, -1), (-3, -1), (3, -1), (5, -1), (-5, 1), (-3, 1), (3, 1), (5, 1)];
    canvas.put_around(area.centre(), Feature::Grave, &graves);
    area.centre()
}

fn found(canvas: &mut Canvas, area: Area, name: &str, tile: Tile) {
    area.tiles().for_each(|tile| canvas.source.add_flags(tile, Terrain::SAFE));
    canvas.zone(area, &[("name", name), ("safe", "1"), ("music", "town")]);
    canvas.source.world.cities.push(City { name: name.into(), tile });
}
