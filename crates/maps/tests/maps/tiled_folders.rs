//! Folders of maps, maps of one name, and maps that share a border.

use pampa_maps::Import;
use pampa_world::Direction;

use crate::{
    fixtures::{
        Questions, assert_has,
        tiled::{field, folder, layer, map, object, world},
    },
    round_trip::assert_survives,
};

fn leading_to(name: &str) -> String {
    field(6, 6, &[object("type=\"warp\"", [1, 0, 1, 1], &[("map", name), ("x", "4"), ("y", "4")])])
}

fn planes(read: &Import) -> Vec<(&str, u32)> {
    read.source.world.maps.iter().map(|map| (map.key.as_str(), map.area.corner.plane)).collect()
}

#[test]
fn each_map_of_a_folder_has_a_plane_and_players_start_where_most_warps_lead() {
    let folder = folder(leading_to("town"));
    folder.write("inn.tmx", leading_to("Town.tmx")).write("town.tmx", leading_to("a"));
    folder.write("town.json", r#"{"layers": 0, "tilewidth": 0}"#).write("package.json", "{}");
    folder.write("dist/a.tmx", "").write("node_modules/x/b.tmx", "").write("torn.tmx", "<map");
    let read = folder.import("");
    assert_eq!(planes(&read), [("a", 1), ("inn", 2), ("town", 0)]);
    assert_eq!(read.step(("inn", 0, 0), Direction::East), Some(("teleport", ("town", 4, 4))));
    assert_has(&read.alarms(), &["map torn: skipped"]);
    read.assert_told("dist are taken for copies");

    let read = folder.write("pampa.toml", "start = 'inn'").import("");
    assert_eq!(read.name(read.source.world.start), ("inn", 3, 3));
    assert_has(
        &folder.write("pampa.toml", "start = 'pub'").refusal(""),
        &["pampa.toml", "\"pub\""],
    );
}

#[test]
fn a_folder_has_the_maps_of_its_worlds_and_those_that_they_lack() {
    let folder = folder(leading_to("cellar"));
    ["b", "c", "cellar"]
        .iter()
        .for_each(|name| _ = folder.write(&format!("{name}.tmx"), field(6, 6, &[])));
    folder
        .write("1.world", world(&[("a.tmx", 0, 0), ("b.tmx", 6, 0)]))
        .write("2.world", world(&[("c.tmx", 0, 0)]));
    assert_eq!(planes(&folder.import("")), [("a", 0), ("b", 0), ("c", 1), ("cellar", 2)]);
    assert_has(&folder.import("1.world").alarms(), &["give their folder: warp (1)"]);
}

#[test]
fn maps_of_one_name_are_told_apart_by_their_folders() {
    let folder = folder("");
    let inside = |tmx: String| tmx.replace("art/", "../../art/");
    folder.write("lands/hill/map.tmx", inside(leading_to("../Dale/map.tmx")));
    folder.write("lands/dale/map.tmx", inside(leading_to("hill/map")));
    let read = folder
        .write("w.world", world(&[("lands/hill/map.tmx", 0, 0), ("lands/dale/map.tmx", 6, 0)]))
        .import("w.world");
    assert_eq!(
        read.step(("hill/map", 0, 0), Direction::East),
        Some(("teleport", ("dale/map", 4, 4)))
    );
    assert_eq!(
        read.step(("dale/map", 0, 0), Direction::East),
        Some(("teleport", ("hill/map", 4, 4)))
    );
    assert_survives(&read.source);
}

#[test]
fn a_shared_border_has_the_walls_of_both_maps_and_counts_once() {
    let folder = folder(map(4, 3, &layer("Ground", &["1111", "1111", "2111"])));
    folder.write("b.tmx", map(4, 3, &layer("Ground", &["1211", "1111", "1111"])));
    let read =
        folder.write("w.world", world(&[("a.tmx", 0, 0), ("b.tmx", 1, 2)])).import("w.world");
    assert_eq!(
        [0, 1, 2, 3].map(|x| read.terrain(("a", x, 2)).is_wall()),
        [true, false, true, false]
    );
    assert_eq!(Vec::from_iter(read.counts.iter().map(|it| it.blocked + it.walkable)), [12, 9]);
    assert_eq!(read.step(("a", 1, 2), Direction::South), Some(("walk", ("b", 0, 1))));
    assert_survives(&read.source);

    let read =
        folder.write("w.world", world(&[("a.tmx", 0, 0), ("b.tmx", 1, 0)])).import("w.world");
    assert_eq!(planes(&read), [("a", 0), ("b", 1)]);
    assert_has(&read.alarms(), &["map b: it overlaps map a"]);
}

#[test]
fn a_map_with_larger_tiles_is_drawn_at_the_worlds_scale() {
    let folder = folder(field(2, 2, &[]));
    let atlas = folder
        .write("b.tmx", field(2, 2, &[]).replace("=\"16\"", "=\"32\""))
        .import("")
        .source
        .atlas
        .unwrap();
    let sizes = Vec::from_iter(atlas.graphics.values().map(|it| (it.width, it.size)));
    assert_eq!(sizes, [(32, Some([16, 16])), (16, None)]);
}
