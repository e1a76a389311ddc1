//! Tiled's objects, and the definitions that they name.

use pampa_world::{Direction, Kind, Terrain};

use crate::fixtures::{
    Folder, Questions, assert_has,
    tiled::{field, folder, object, read, world},
};

const DEFINITIONS: &str = r#"
name = "Valley"
region = [48, 48]

[creatures.Wolf]
health = 30
damage = [2, 6]
hostile = true
drops = ["5 gold", "short sword"]
howl = "long"

[creatures.7]
name = "Trout"
swims = true

[items.gold]
[items."Short Sword"]
type = "weapon"
damage = [3, 8]

[items.statue]
portable = false
"#;

/// Two maps on two planes, with one of everything.
pub fn valley() -> Folder {
    let cave = field(
        10,
        10,
        &[object("type=\"portal\"", [0, 0, 1, 1], &[("map", "A.tmx"), ("to", "Well")])],
    );
    let cave = cave.replace("<tileset", r#"<properties><property name="plane" type="int" value="3"/><property name="tint" type="color" value=""/></properties><tileset"#);
    let folder = folder(field(
        60,
        20,
        &[
            object("id=\"1\" class=\"Start\"", [3, 4, 1, 1], &[]),
            object("id=\"2\" type=\"water\"", [50, 0, 2, 2], &[]),
            object("id=\"3\" name=\"Arena\"", [2, 2, 2, 2], &[("safe", "false")]),
            object("id=\"4\" name=\"Town\"", [0, 0, 9, 9], &[("safe", "true"), ("music", "lute")]),
            object("id=\"5\" type=\"spawn\" name=\"wolf\"", [20, 5, 2, 2], &[("count", "4")]),
            object("id=\"6\" type=\"spawn\"", [45, 0, 6, 1], &[("creature", "7")]),
            object("id=\"7\" type=\"item\" name=\"gold\"", [6, 6, 1, 1], &[("amount", "25")]),
            object("id=\"8\" type=\"item\" name=\"statue\"", [7, 6, 1, 1], &[]),
            object("id=\"9\" type=\"door\"", [10, 10, 2, 1], &[]),
            object(
                "id=\"10\" type=\"warp\"",
                [30, 0, 1, 2],
                &[("dest_map", "cave"), ("dest_x", "5"), ("dest_y", "6")],
            ),
            object(
                "id=\"11\" type=\"teleport\"",
                [31, 9, 1, 1],
                &[("map", "gone"), ("x", "1"), ("y", "1")],
            ),
            object("id=\"12\" type=\"city\" name=\"Well\"", [8, 8, 1, 1], &[]),
            object("id=\"13\" type=\"lamp\"", [9, 1, 1, 1], &[]),
        ],
    ));
    folder.write("cave.tmx", cave).write("w.toml", DEFINITIONS);
    folder.write("w.world", world(&[("cave.tmx", 0, 0), ("a.tmx", 0, 0)]));
    folder
}

#[test]
fn the_smaller_zone_wins() {
    let read = valley().import("w.world");
    let said = |x, key| read.source.world.property(read.tile(("a", x, 2)), key);
    assert_eq!([said(1, "name"), said(2, "name"), said(9, "name")], ["Town", "Arena", ""]);
    assert_eq!(said(2, "music"), "lute");
    assert_eq!(
        [1, 2, 9].map(|x| read.terrain(("a", x, 2))),
        [Terrain::SAFE, Terrain::OPEN, Terrain::OPEN]
    );
}

#[test]
fn objects_make_the_start_spawns_items_and_doors() {
    let read = valley().import("w.world");
    let world = &read.source.world;
    assert_eq!((world.name.as_str(), world.geometry().region_size()), ("valley", [48, 48]));
    assert_eq!((world.start.plane, read.name(world.start)), (0, ("a", 3, 4)));
    let creatures =
        Vec::from_iter(read.placed(Kind::Creature).into_iter().map(|(_, (_, x, y))| (x, y)));
    assert_eq!(creatures, [(20, 5), (20, 6), (21, 5), (21, 6), (50, 0)]);
    assert_eq!(read.placed(Kind::Item), [(12, ("a", 6, 6))]);
    assert_eq!((read.placed(Kind::Fixture).len(), read.source.art[0].scenery.len()), (2, 1));
    read.assert_told("these classes are not used: lamp (1)");
}

#[test]
fn teleports_lead_to_a_tile_or_to_an_object() {
    let read = valley().import("w.world");
    assert_eq!(read.step(("a", 29, 1), Direction::East), Some(("teleport", ("cave", 5, 6))));
    assert_eq!(read.step(("cave", 1, 0), Direction::West), Some(("teleport", ("a", 8, 8))));
    assert_eq!(read.tile(("cave", 0, 0)).plane, 1);
    read.assert_told("map a (31, 9): object 11 (teleport): dropped, as there is no map gone");
}

#[test]
fn plain_words_become_the_keys_that_rules_read() {
    let read = valley().import("w.world");
    let all = &read.source.world.definitions;
    let wolf = &all.creatures[&read.placed(Kind::Creature)[0].0];
    let keys = ["name", "maxhp", "minhit", "maxhit", "movement", "attackable", "drop1", "howl"];
    assert_eq!(keys.map(|key| wolf.text(key)), ["Wolf", "30", "2", "6", "3", "1", "12-5", "long"]);
    let sword = &all.objects[&(wolf.number("drop2") as u32)];
    assert_eq!(["name", "objtype", "maxhit"].map(|key| sword.text(key)), ["Short Sword", "2", "8"]);
}

#[test]
fn mistakes_are_refused_by_name() {
    for (text, cause) in [
        (
            "[creatures.wolf]\ndrops = [\"fur\"]",
            "wolf: it drops \"fur\", which is not among the items",
        ),
        ("[creatures.wolf]\ndamage = \"lots\"", "wolf: damage is \"lots\""),
        ("[items.a]\nnumber = 3\n[items.3]", "3 and a have the same number"),
        ("[monsters.wolf]", "unknown field `monsters`"),
    ] {
        assert_has(&valley().write("w.toml", text).refusal("w.world"), &["w.toml", cause]);
    }
    let spawn = object("id=\"5\" type=\"spawn\"", [0, 0, 1, 1], &[("count", "many")]);
    assert_has(&folder(field(2, 2, &[spawn])).refusal("a.tmx"), &["a.tmx", "object 5", "\"many\""]);
}

#[test]
fn a_spawn_with_no_place_or_definition_fills_the_map_with_a_plain_creature() {
    let properties = [("monster_id", "26"), ("max_beings", "5")];
    let read = read(field(2, 2, &[object("type=\"spawn\" name=\"Mouboo\"", [0; 4], &properties)]));
    assert_eq!(read.placed(Kind::Creature).len(), 4);
    assert_eq!(read.source.world.definitions.creatures[&26].name(), "Mouboo");
    read.assert_told("26 has no definition");
    read.assert_told("creature 26 (Mouboo) is on a tile that is taken: dropped");
}
