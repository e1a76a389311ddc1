//! Polygons and lines, tiles' collision shapes, tiles as objects, and animations.

use pampa_maps::Import;
use pampa_world::{DIRECTIONS, Direction, FLIPS, Graphic, Level};

use crate::{
    fixtures::{
        Questions,
        tiled::{data_layer, field, folder, map, plain, read, sketch, world},
    },
    round_trip::assert_survives,
};

/// Tile 20 is two cells wide and three high. Only its bottom left cell is solid.
const TREES: &str = r#"<tileset firstgid="20" name="trees" tilewidth="32" tileheight="48" ALIGNMENT>
    <image source="art/trees.png" width="64" height="48"/>
    <tile id="0"><objectgroup><object x="2" y="34" width="12" height="12"/></objectgroup>
      <animation><frame tileid="1" duration="70"/><frame tileid="0" duration="130"/></animation></tile>
    </tileset>"#;

fn walls(objects: &str) -> Import {
    read(plain(5, 4, &format!(r#"<objectgroup name="Collision">{objects}</objectgroup>"#)))
}

fn with_trees(alignment: &str, body: &str) -> Import {
    let folder = folder(map(5, 5, &[&TREES.replace("ALIGNMENT", alignment), body].concat()));
    folder.image("art/trees.png", 64, 48).import("a.tmx")
}

/// The one graphic that is drawn, with its flips and its tile.
fn drawn(read: &Import) -> (&Graphic, u32, [usize; 2]) {
    let graphics = &read.source.art[0].layers[0].graphics;
    let index = graphics.iter().position(|&entry| entry != 0).unwrap();
    let graphic = &read.source.atlas.as_ref().unwrap().graphics[&(graphics[index] & !FLIPS)];
    (graphic, graphics[index] >> 29, [index % 82, index / 82])
}

#[test]
fn a_shape_blocks_the_tiles_whose_middles_it_covers() {
    for (object, expected) in [
        (
            r#"<object x="0" y="0"><polygon points="0,0 80,0 80,48 64,48 64,16 16,16 16,32 0,32"/></object>"#,
            ["#####", "#...#", "....#", "....."],
        ),
        (
            r#"<object x="0" y="0" width="80" height="64"><ellipse/></object>"#,
            [".###.", "#####", "#####", ".###."],
        ),
        (
            r#"<object x="48" y="16" width="32" height="16" rotation="90"/>"#,
            [".....", "..#..", "..#..", "....."],
        ),
        (
            r#"<object x="4" y="-4" width="80" height="10" rotation="45"/>"#,
            ["#....", ".#...", "..#..", "...#."],
        ),
        (
            r#"<object x="-900" y="0"><polygon points="0,0 9000000,0 0,20"/></object>"#,
            ["#####", ".....", ".....", "....."],
        ),
    ] {
        assert_eq!(sketch(&walls(object)), expected, "{object}");
    }
    walls(r#"<object x="0" y="0"><polygon points="0,0 5,0 0,5"/></object>"#)
        .assert_told("cover no tile's middle block nothing, in: the layer Collision (1)");
}

#[test]
fn a_line_stops_steps_across_it_and_covers_no_tile() {
    let read = walls(
        r#"<object x="32" y="0"><polyline points="0,0 0,32 -16,32"/></object><object x="64" y="48" height="16"/>"#,
    );
    assert_eq!(read.counts[0].blocked, 0);
    let ways = |x, y| DIRECTIONS.map(|way| read.step(("a", x, y), way).is_some());
    assert_eq!([ways(1, 1), ways(2, 1)], [[true, false, false, true], [true, true, true, false]]);
    assert_eq!(read.step(("a", 3, 3), Direction::East), None);
}

#[test]
fn a_zone_can_be_a_polygon() {
    let zone = r#"<object type="zone" name="Bay" x="0" y="0"><polygon points="0,0 48,0 48,16 16,16 16,48 0,48"/></object>"#;
    let read = read(field(3, 3, &[zone.into()]));
    let name = |x, y| read.source.world.property(read.tile(("a", x, y)), "name");
    assert_eq!([name(2, 0), name(0, 2), name(1, 1)], ["Bay", "Bay", ""]);
}

#[test]
fn a_tall_tiles_shape_follows_its_flips() {
    for (flips, wall, size) in [
        (0, (1, 3), None),
        (4, (2, 3), None),
        (2, (1, 1), None),
        (1, (3, 2), Some([48, 32])),
        (5, (1, 2), Some([48, 32])),
    ] {
        let mut tiles = [0; 25];
        tiles[3 * 5 + 1] = 20_u32 | flips << 29;
        let csv = Vec::from_iter(tiles.iter().map(u32::to_string)).join(",");
        let read = with_trees(
            "",
            &data_layer("Trees", 5, 5, &format!("<data encoding=\"csv\">{csv}</data>")),
        );
        assert!(
            read.terrain(("a", wall.0, wall.1)).is_wall() && read.counts[0].blocked == 1,
            "{flips}: {:?}",
            sketch(&read)
        );
        let (graphic, found, _) = drawn(&read);
        assert_eq!((found, graphic.size), (flips, size));
        assert_survives(&read.source);
    }
}

#[test]
fn a_tile_as_an_object_keeps_its_shape_and_is_drawn_where_tiled_has_it() {
    let cases = [
        ("", r#"gid="20" x="16" y="64" width="32" height="48""#, (1, 3), [16, 16, 32, 48], 0),
        ("", r#"gid="2147483668" x="19" y="64""#, (2, 3), [19, 16, 32, 48], 4),
        (
            r#"objectalignment="top""#,
            r#"gid="20" x="32" y="0" width="32" height="48""#,
            (1, 2),
            [16, 0, 32, 48],
            0,
        ),
        (
            "",
            r#"gid="20" x="16" y="16" width="32" height="48" rotation="90""#,
            (1, 1),
            [16, 16, 48, 32],
            5,
        ),
        ("", r#"gid="20" x="0" y="80" width="40" height="60""#, (0, 4), [0, 20, 40, 60], 0),
    ];
    for (alignment, object, wall, pixels, flips) in cases {
        let read = with_trees(alignment, &format!("<objectgroup><object {object}/></objectgroup>"));
        assert!(
            read.terrain(("a", wall.0, wall.1)).is_wall() && read.counts[0].blocked == 1,
            "{object}: {:?}",
            sketch(&read)
        );
        let (graphic, found, [x, y]) = drawn(&read);
        let [width, height] =
            graphic.size.unwrap_or([graphic.width, graphic.height]).map(|it| it as i32);
        assert_eq!(
            ([16 * x as i32 + graphic.left, 16 * y as i32 + graphic.top, width, height], found),
            (pixels, flips),
            "{object}"
        );
        assert_eq!(read.source.art[0].layers[0].level(), Level::Among);
        assert_survives(&read.source);
    }
}

#[test]
fn an_animation_keeps_its_frames_and_times() {
    let read = with_trees("", r#"<objectgroup><object gid="20" x="5" y="64"/></objectgroup>"#);
    let atlas = read.source.atlas.as_ref().unwrap();
    let frames = atlas
        .animations
        .values()
        .flatten()
        .map(|[graphic, ms]| (atlas.graphics[graphic].x, atlas.graphics[graphic].left, *ms));
    assert_eq!(Vec::from_iter(frames), [(32, -11, 70), (0, -11, 130)]);
}

#[test]
fn a_shape_reaches_into_the_next_map() {
    let tree = TREES.replace("ALIGNMENT", "")
        + r#"<objectgroup><object gid="2147483668" x="64" y="64"/></objectgroup>"#;
    let folder = folder(plain(5, 5, &tree));
    folder
        .write("b.tmx", field(5, 5, &[]))
        .write("w.world", world(&[("a.tmx", 0, 0), ("b.tmx", 5, 0)]));
    assert!(folder.import("w.world").terrain(("b", 0, 3)).is_wall());
}

#[test]
fn a_template_gives_its_shape_class_and_properties() {
    let objects = [
        r#"<object template="t/rock.tx" x="16" y="0"/>"#,
        r#"<object template="t/rock.tx" class="water" x="16" y="16"/>"#,
        r#"<object template="t/gate.tj" x="0" y="16"/>"#,
    ];
    let folder = folder(field(3, 2, &objects.map(String::from)));
    folder.write(
        "t/rock.tx",
        r#"<template><object type="solid" width="32" height="16"/></template>"#,
    );
    let gate = r#"{"object": {"type": "warp", "width": 16, "height": 16, "properties": {"x": 0, "y": 0}}}"#;
    let read = folder.write("t/gate.tj", gate).import("a.tmx");
    assert_eq!((sketch(&read), read.teleports), (vec![".##".into(), ".~~".into()], 1));
}
