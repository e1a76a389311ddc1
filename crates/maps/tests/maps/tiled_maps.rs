//! The tiles, layers and tilesets of Tiled maps, and worlds of several.

use std::io::Read;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, bufread};
use pampa_maps::{Counts, Import};
use pampa_world::{Direction, FLIPS, Level};

use crate::fixtures::{
    Questions,
    tiled::{data_layer, field, folder, layer, map, object, read, sketch, world},
    utf16,
};

#[test]
fn walls_and_water_come_from_layers_tiles_and_rectangles() {
    let body = [
        layer("Ground", &["12331", "11111", "11111"]),
        layer("Bridges", &["05040", "00000", "00000"]),
        layer(" COLLISION", &["00000", "10000", "00000"]),
        layer("Water", &["00000", "00100", "00000"]),
        format!("<objectgroup name=\"Collision\">{}</objectgroup>", object("", [0, 2, 2, 1], &[])),
        format!("<objectgroup>{}</objectgroup>", object("type=\"water\"", [4, 1, 1, 9], &[])),
    ];
    let read = read(map(5, 3, &body.concat()));
    assert_eq!(sketch(&read), [".#~..", "#.~.~", "##..~"]);
    assert_eq!(read.counts, [Counts { blocked: 4, water: 4, walkable: 7 }]);
    assert_eq!(Vec::from_iter(read.source.art[0].layers.iter().map(|it| it.number)), [1, 2, 4]);
    assert!(read.source.world.zones.is_empty());
}

#[test]
fn with_no_start_one_is_picked_in_the_largest_open_area() {
    let read = read(map(9, 3, &layer("Collision", &["001000000", "001000000", "001000000"])));
    assert_eq!(read.name(read.source.world.start), ("a", 5, 1));
}

#[test]
fn every_encoding_gives_the_same_map() {
    let gids = [1_u32, 2, 3, 0];
    let raw = gids.map(u32::to_le_bytes).concat();
    let base64 = |compression: &str, mut bytes: Box<dyn Read + '_>| {
        let mut packed = Vec::new();
        bytes.read_to_end(&mut packed).unwrap();
        let text = BASE64_STANDARD.encode(packed);
        format!("<data encoding=\"base64\" compression=\"{compression}\">\n {text}\n </data>")
    };
    let expected = read(map(2, 2, &layer("Ground", &["12", "30"]))).source;
    for data in [
        base64("", Box::new(&raw[..])),
        base64("zlib", Box::new(bufread::ZlibEncoder::new(&raw[..], Compression::fast()))),
        base64("gzip", Box::new(bufread::GzEncoder::new(&raw[..], Compression::fast()))),
        base64("zstd", Box::new(zstd::stream::read::Encoder::new(&raw[..], 1).unwrap())),
        r#"<data><tile gid="1"/> <tile gid="2"/> <tile gid="3"/> <tile/></data>"#.into(),
    ] {
        assert!(read(map(2, 2, &data_layer("Ground", 2, 2, &data))).source == expected, "{data}");
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    let tmx =
        field(4, 4, &[object("name=\"Cañada &amp; río\"", [0, 0, 2, 2], &[("music", "día.ogg")])]);
    let clean = read(&tmx).source;
    assert_eq!(clean.world.zones[0].properties.name(), "Cañada & río");
    for bytes in [
        format!("\u{feff}{}", tmx.replace('\n', "\r\n")).into_bytes(),
        utf16(&tmx.replace("UTF-8", "UTF-16")),
        encoding_rs::WINDOWS_1252.encode(&tmx.replace("UTF-8", "ISO-8859-1")).0.into_owned(),
        tmx.replace("art/land.png", "Art\\LAND.png").replace("\"music\"", "\"Music \"").into(),
    ] {
        assert!(read(bytes).source == clean);
    }
}

#[test]
fn layers_keep_their_levels_flips_and_pictures() {
    let tall = r#"<tileset version="1.9" name="trees" tilewidth="16" tileheight="32" spacing="2" margin="1">
        <tileoffset x="3" y="4"/><image source="../art/trees.png" width="36" height="34"/></tileset>"#;
    let one =
        |name, gid: u32| data_layer(name, 1, 1, &format!("<data encoding=\"csv\">{gid}</data>"));
    let body = [
        r#"<tileset firstgid="9" source="sets/trees.tsx"></tileset>"#.into(),
        one("Ground", 0xa000_0006),
        one("Fringe", 10),
        format!("<group opacity=\"0.75\">{}</group>", one("Leaves", 1)),
        one("Draft", 1).replace("<layer", "<layer visible=\"0\""),
        "<imagelayer name=\"Sky\"/>".into(),
    ];
    let folder = folder(map(1, 1, &body.concat()));
    let read = folder.write("sets/trees.tsx", tall).image("art/trees.png", 36, 34).import("a.tmx");
    let atlas = read.source.atlas.as_ref().unwrap();
    let drawn = read.source.art[0].layers.iter().map(|layer| {
        let it = &atlas.graphics[&(layer.graphics[0] & !FLIPS)];
        (
            layer.level(),
            layer.transparency,
            layer.graphics[0] >> 29,
            [it.x, it.y, it.height],
            [it.left, it.top],
        )
    });
    let expected = [
        (Level::Below, 0, 0b101, [16, 16, 16], [0, 0]),
        (Level::Among, 0, 0, [19, 1, 32], [3, -12]),
        (Level::Above, 25, 0, [0, 0, 16], [0, 0]),
    ];
    assert_eq!(Vec::from_iter(drawn), expected);
    read.assert_told("the layer \"Draft\" is hidden");
    read.assert_told("the image layer \"Sky\" is ignored");
}

#[test]
fn an_infinite_map_keeps_its_coordinates_and_ends_with_its_art() {
    let chunk =
        |x, y, tiles| format!(r#"<chunk x="{x}" y="{y}" width="2" height="2">{tiles}</chunk>"#);
    let data = format!(
        "<data encoding=\"csv\">{}{}</data>",
        chunk(-2, -2, "0,0,1,3"),
        chunk(0, 0, "1,1,0,0")
    );
    let read = read(
        map(30, 20, &data_layer("Ground", 30, 20, &data))
            .replace("infinite=\"0\"", "infinite=\"1\""),
    );
    assert_eq!(sketch(&read), [".~##", "##.."]);
    assert!(read.terrain(("a", -1, -1)).is_water());
}

#[test]
fn a_large_map_is_cut_into_regions() {
    let read = read(field(165, 87, &[]));
    assert_eq!(read.source.world.regions.len(), 3 * 2);
    assert_eq!(read.step(("a", 163, 86), Direction::East), Some(("walk", ("a", 164, 86))));
    assert_eq!(read.step(("a", 164, 86), Direction::East), None);
}

#[test]
fn a_map_added_to_the_west_changes_no_other_region() {
    let folder = folder(field(100, 30, &[object("type=\"start\"", [5, 5, 1, 1], &[])]));
    folder.write(
        "west/b.tmx",
        field(45, 30, &[]).replace("\"land\"", "\"moor\"").replace("art/", "../art/"),
    );
    let before = folder.write("w.world", world(&[("a.tmx", 0, 0)])).import("w.world");
    let after = folder
        .write("w.world", world(&[("West/B.tmx", -45, 0), ("a.tmx", 0, 0)]))
        .import("w.world");
    assert_eq!(after.step(("b", 44, 3), Direction::East), Some(("walk", ("a", 0, 3))));
    let files =
        |read: &Import| Vec::from_iter(read.source.pack().regions.into_iter().map(|it| it.file));
    let (before, after) = (files(&before), files(&after));
    assert!(
        after.len() == 3 && before.iter().all(|file| after.contains(file)),
        "{before:?} {after:?}"
    );
}

#[test]
fn a_world_may_place_its_maps_by_a_pattern() {
    let folder = folder("");
    folder.write("m_0_0.tmx", field(10, 10, &[])).write("m_0_1.tmx", field(10, 10, &[]));
    let pattern = r#"{"patterns": [{"regexp": "m_(\\d+)_(\\d+)\\.tmx", "multiplierX": 160, "multiplierY": 160}]}"#;
    let read = folder.write("w.world", pattern).import("w.world");
    assert_eq!(read.step(("m_0_0", 4, 9), Direction::South), Some(("walk", ("m_0_1", 4, 0))));
}
