//! The vectors' world: two planes of 2 by 2 regions, which all have the same tiles.

use pampa_client::{Direction, Terrain, Tile};
use pampa_proto::region::RegionFile;
use prost::Message;
use serde_json::{Value, json};

/// Neither divides by four, so subregions differ in size.
pub const SIZE: [i32; 2] = [42, 30];
pub const WINDOW: [u32; 2] = [9, 7];
pub const VERSION: &str = "one";

pub const START: Tile = Tile::new(0, 25, 18);
pub const WALL: Tile = Tile::new(0, 25, 16);
pub const POND: Tile = Tile::new(0, 23, 18);
/// It cannot be entered while heading north.
pub const LEDGE: Tile = Tile::new(0, 25, 19);

pub fn terrain(tile: Tile) -> Terrain {
    if !(0..2 * SIZE[0]).contains(&tile.x) || !(0..2 * SIZE[1]).contains(&tile.y) {
        return Terrain::WALL;
    }
    match Tile::new(0, tile.x % SIZE[0], tile.y % SIZE[1]) {
        WALL => Terrain::WALL,
        POND => Terrain::WATER,
        LEDGE => Terrain::closed(Direction::North),
        Tile { x, y, .. } if x < 20 && (x * 7 + y * 3) % 11 == 0 => Terrain::WALL,
        _ => Terrain::OPEN,
    }
}

/// What a gateway would serve under `/world/`. A file that is not JSON is in hexadecimal.
pub fn files() -> Value {
    let [width, height] = SIZE;
    let tiles = (0..width * height).map(|at| terrain(Tile::new(0, at % width, at / width)).0);
    let blank = |byte| vec![byte; (width * height) as usize].into();
    let region = RegionFile {
        width: width as u32,
        height: height as u32,
        terrain: tiles.collect(),
        ground: blank(1),
        features: blank(0),
        ..RegionFile::default()
    };
    let regions = (0..8).map(|id| {
        json!({"id": id, "plane": id / 4, "column": id % 2, "row": id / 2 % 2, "name": "", "file": "region.pb"})
    });
    json!({
        "manifest.json": {
            "name": "vectors", "version": VERSION, "region_size": SIZE, "window_size": WINDOW,
            "start": START, "cities": [], "zones": [], "regions": regions.collect::<Value>(),
            "planes": [{"plane": 0, "columns": 2, "rows": 2}, {"plane": 1, "columns": 2, "rows": 2}],
            "definitions": "definitions.json", "atlas": null,
        },
        "definitions.json": {"creatures": {}, "objects": {}},
        "region.pb": hex::encode(region.encode_to_vec()),
    })
}
