//! Exporting to Tiled and importing again.

use pampa_maps::generate;
use pampa_world::Source;

use crate::{
    argentum_tiles::village,
    fixtures::{Folder, Questions, argentum::Format, tiled},
    tiled_objects::valley,
};

#[track_caller]
pub fn assert_survives(source: &Source) {
    let folder = Folder::new();
    let file = pampa_maps::export(source, &folder.path("out"), &mut |_, _, _| {}).unwrap();
    let back = folder.import(file.to_str().unwrap()).source;
    assert_eq!(back.world.maps, source.world.maps);
    assert_eq!(back.world.zones, source.world.zones);
    assert_eq!(back.world.definitions, source.world.definitions);
    assert_eq!(back.world.teleports, source.world.teleports);
    assert_eq!(back.placements, source.placements);
    assert!(back.art == source.art, "the art differs");
    assert!(back == *source, "the world differs");
}

#[test]
fn a_generated_world() {
    assert_survives(&generate(3, 4, 3));
}

#[test]
fn an_argentum_world_with_sides_and_an_atlas() {
    let mut maps = village();
    maps.map(2).blocked.extend((1..15).map(|sides| ((20 + sides, 20), sides as u8)));
    let folder = maps.write(Format::Ao20);
    assert_survives(&folder.import("world").source);
    let atlas = r#"{"102": {"image": "a.png", "x": 3, "y": 5, "width": 40, "height": 70}}"#;
    folder.image("world/a.png", 96, 96).write("world/atlas.json", atlas);
    assert_survives(&folder.import("world").source);
}

#[test]
fn a_tiled_world_with_awkward_text() {
    let mut source = valley().import("w.world").source;
    source.world.zones[0].properties.0.insert("a <b>".into(), "\"one\" & 'two'\nthree ]]>".into());
    assert_survives(&source);
}

#[test]
fn flips_and_transparency() {
    let data = "<data encoding=\"csv\">2147483649,1610612741</data>";
    let layer = tiled::data_layer("Over", 2, 1, data).replace("<layer", "<layer opacity=\"0.57\"");
    assert_survives(&tiled::read(tiled::map(2, 1, &layer)).source);
}

#[test]
fn moving_a_map_in_the_editor_makes_a_seam() {
    let folder = village().write(Format::Map16);
    let file =
        pampa_maps::export(&folder.import("world").source, &folder.path("out"), &mut |_, _, _| {})
            .unwrap();
    let mut listing: serde_json::Value =
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    (listing["maps"][2]["x"], listing["maps"][2]["y"]) = (0.into(), (86 * 32).into());
    let tmx = std::fs::read_to_string(folder.path("out/maps/3.tmx")).unwrap();
    folder.write("out/maps/3.tmx", tmx.replace(r#""plane" value="1""#, r#""plane" value="0""#));
    let read = folder.write("out/world.world", listing.to_string()).import("out/world.world");
    assert_eq!(
        read.step(("1", 40, 93), pampa_world::Direction::South),
        Some(("walk", ("3", 40, 8)))
    );
}
