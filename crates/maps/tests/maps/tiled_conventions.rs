//! How real games write walls and warps, a game's own names, and the report on what was not understood.

use pampa_world::{DIRECTIONS, Direction, Kind};
use serde_json::json;

use crate::fixtures::{
    Questions, assert_has,
    tiled::{field, folder, layer, map, object, plain, read, sketch, world},
};

fn with_properties(layer: String, pairs: &[(&str, &str)]) -> String {
    let pairs =
        pairs.iter().map(|(name, value)| format!(r#"<property name="{name}" value="{value}"/>"#));
    layer.replace("<data", &format!("<properties>{}</properties><data", String::from_iter(pairs)))
}

#[test]
fn the_mana_world_has_an_open_collision_tile_and_may_count_pixels() {
    let tileset = r#"<tileset firstgid="8" name="collision" tilewidth="16" tileheight="16"><image source="art/land.png"/></tileset>"#;
    let warp = |x, to| object("type=\"WARP\"", [x, 0, 1, 1], &[("DEST_X", to), ("DEST_Y", "8")]);
    let body = [
        tileset.into(),
        layer("Fringe", &["0000"]),
        layer("Collision", &["8900"]),
        format!("<objectgroup>{}</objectgroup>", warp(2, "3")),
    ];
    let read = read(map(4, 1, &body.concat()));
    assert_eq!(sketch(&read), [".#.."]);
    assert_eq!(read.step(("a", 3, 0), Direction::West), Some(("teleport", ("a", 0, 0))));
}

#[test]
fn tuxemons_events_are_warps_unless_they_have_a_condition() {
    let event = |x, action: &str, condition| {
        object(
            "type=\"event\"",
            [x, 1, 1, 1],
            &[("act10", action), ("cond10", "is char_at player"), ("cond20", condition)],
        )
    };
    let folder = folder(field(
        6,
        3,
        &[
            event(0, "transition_teleport player,inn.tmx,2,1,0.3", "is char_facing player,up"),
            event(2, "teleport inn.tmx,0,0", "is player_moved"),
            event(3, "transition_teleport player,inn.tmx,2,2,0.3", "is variable_set won:yes"),
            event(5, "transition_teleport player,b.tmx,0,1,0.3", "is char_facing player,right"),
        ],
    ));
    let events = "events:\n  Out:\n    actions:\n    - transition_teleport a.tmx,0,1,0.3\n    conditions:\n    - is char_at player\n    \
                  type: event\n    x: 3\n    y: 3\ncollisions:\n- {x: 1, y: 3, width: 2, type: collision}\n";
    folder
        .write("inn.tmx", field(4, 4, &[]))
        .write("inn.yaml", events)
        .write("b.tmx", field(3, 3, &[]));
    let read = folder.write("w.world", world(&[("a.tmx", 0, 0), ("b.tmx", 6, 0)])).import("");
    assert_eq!(read.step(("a", 0, 1), Direction::North), Some(("teleport", ("inn", 2, 1))));
    assert_eq!(read.step(("a", 1, 1), Direction::East), Some(("teleport", ("inn", 0, 0))));
    assert_eq!(read.step(("a", 5, 1), Direction::East), Some(("walk", ("b", 0, 1))));
    assert_eq!(read.step(("inn", 3, 2), Direction::South), Some(("teleport", ("a", 0, 1))));
    assert_eq!((read.teleports, read.counts[2].blocked), (4, 2));
    assert_has(&read.alarms(), &["look like warps", "event (1)"]);
}

#[test]
fn tuxemons_sides_say_who_may_enter_and_leave() {
    let ledge = [("enter_from", "up"), ("exit_from", "down")];
    let read = read(field(
        5,
        3,
        &[
            object("type=\"collision\"", [1, 1, 1, 1], &ledge),
            object("", [3, 1, 1, 1], &[("enter_from", "")]),
        ],
    ));
    let into = [(1, 2), (0, 1), (1, 0), (2, 1)].into_iter().zip(DIRECTIONS);
    assert_eq!(
        Vec::from_iter(into.map(|((x, y), way)| read.step(("a", x, y), way).is_some())),
        [false, false, true, false]
    );
    assert_eq!(
        DIRECTIONS.map(|way| read.step(("a", 1, 1), way).is_some()),
        [false, false, true, false]
    );
    assert_eq!(sketch(&read)[1], "...#.");
}

#[test]
fn reldens_has_words_in_its_layers_names_and_points_in_their_properties() {
    let room = |points: &[(&str, i32)]| {
        let layer =
            |name, data: [u8; 6]| json!({"name": name, "width": 3, "height": 2, "data": data});
        let mut doors = layer("house-change-points", [0; 6]);
        doors["properties"] =
            points.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let layers = [
            layer("house-collisions-over-player", [1, 1, 0, 0, 0, 0]),
            layer("no-collisions", [0, 0, 1, 1, 1, 1]),
            doors,
        ];
        let tileset =
            json!({"firstgid": 1, "tilewidth": 16, "tileheight": 16, "image": "art/land.png"});
        json!({"width": 3, "height": 2, "tilewidth": 16, "tileheight": 16, "tilesets": [tileset], "layers": layers}).to_string()
    };
    let folder = folder("");
    folder.write(
        "maps/town.json",
        room(&[
            ("change-point-for-house", 1),
            ("change-point-for-house", 2),
            ("return-point-for-default-x", 3),
        ]),
    );
    folder.write(
        "maps/house.json",
        room(&[
            ("return-point-for-town", 5),
            ("return-point-x-town", 1),
            ("return-point-y-town", 1),
            ("change-point-for-town", 2),
        ]),
    );
    let read = folder.import("maps");
    assert_eq!((sketch(&read), read.teleports), (vec!["##.".into(), "...".into()], 3));
    assert_eq!(read.step(("town", 1, 1), Direction::North), Some(("teleport", ("house", 1, 1))));
    assert_eq!(read.step(("house", 2, 1), Direction::North), Some(("teleport", ("town", 0, 1))));
    assert_eq!(read.alarms(), "");
}

#[test]
fn workadventure_has_starts_and_exits_as_layers_and_areas() {
    let area = object("class=\"area\"", [3, 0, 1, 1], &[("exitUrl", "https://example.org/b.tmx")]);
    let hall = [
        layer("start", &["1000"]),
        with_properties(layer("out", &["0100"]), &[("exitUrl", "./b.tmx#stairs")]),
        format!("<objectgroup name=\"floorLayer\">{area}</objectgroup>"),
    ];
    let upstairs = [
        layer("start", &["1000"]),
        with_properties(layer("stairs", &["0010"]), &[("startLayer", "true")]),
        with_properties(layer("back", &["0001"]), &[("exitSceneUrl", "a.tmx")]),
    ];
    let read =
        folder(map(4, 1, &hall.concat())).write("b.tmx", map(4, 1, &upstairs.concat())).import("");
    assert_eq!(read.step(("a", 0, 0), Direction::East), Some(("teleport", ("b", 2, 0))));
    assert_eq!(read.step(("b", 2, 0), Direction::East), Some(("teleport", ("a", 0, 0))));
    assert_eq!(read.name(read.source.world.start), ("a", 0, 0));
    read.assert_told("there is no map https://example.org/b.tmx");
}

#[test]
fn what_is_not_understood_is_told_until_the_settings_say_what_it_means() {
    let objects = [
        object("type=\"Hole\"", [2, 0, 1, 1], &[("goesToMap", "a"), ("px", "50"), ("py", "3")]),
        object("type=\"Lamp\"", [0, 0, 1, 1], &[("hue", "red")]),
    ];
    let beasts = object("name=\"wolf\"", [3, 0, 1, 1], &[]);
    let body = format!(
        r#"{}<objectgroup>{}</objectgroup><objectgroup name="Beasts">{beasts}</objectgroup>"#,
        layer("Fosos 1", &["1000"]),
        objects.concat()
    );
    let folder = folder(plain(4, 1, &body));
    let read = folder.import("a.tmx");
    assert_has(&read.alarms(), &["no wall was found", "make no teleport", "Hole (1)"]);
    [
        "mean nothing more: Fosos 1 (1)",
        "classes are not used: Hole (1), Lamp (1)",
        "hue (1)",
        "layers: Beasts (1)",
    ]
    .into_iter()
    .for_each(|it| read.assert_told(it));

    let settings = "[layers]\n'fosos*' = 'collision'\nBeasts = 'spawn'\n[classes]\nhole = 'teleport'\nLamp = 'nothing'\n\
                    [properties]\ngoesToMap = 'map'\npx = 'pixel_x'\npy = 'pixel_y'\nhue = 'nothing'\n[creatures.wolf]";
    let read = folder.write("pampa.toml", settings).import("a.tmx");
    assert_eq!((sketch(&read), read.placed(Kind::Creature).len()), (vec!["#...".into()], 1));
    assert_eq!(read.step(("a", 1, 0), Direction::East), Some(("teleport", ("a", 3, 0))));
    assert_eq!(read.findings.len(), 1, "only that it has no start: {:?}", read.findings);
    assert_has(&read.understood.join("\n"), &["Fosos 1 (1)", "Hole (1)"]);
    assert_has(
        &folder.write("pampa.toml", "\n[layers]\na = 'wal'").refusal("a.tmx"),
        &["pampa.toml:3", "collision"],
    );
}

#[test]
fn a_class_has_the_defaults_of_its_project() {
    let objects = [
        object("type=\"Pit\"", [0, 0, 1, 1], &[]),
        object("type=\"pit\"", [1, 0, 1, 1], &[("solid", "false")]),
    ];
    let tmx = field(3, 1, &objects).replace("art/", "../../art/");
    let project = json!({"propertyTypes": [{"name": "Pit", "members": [{"name": "solid", "value": true}]}, {"name": "Kind", "values": ["a"]}]});
    let old = r#"<objecttypes><objecttype name="Pit"><property name="solid" type="bool" default="true"/></objecttype></objecttypes>"#;
    for (file, text) in
        [("a.tiled-project", project.to_string()), ("maps/objecttypes.xml", old.into())]
    {
        assert_eq!(
            sketch(
                &folder("").write("maps/x/a.tmx", &tmx).write(file, text).import("maps/x/a.tmx")
            ),
            ["#.."]
        );
    }
}

#[test]
fn a_flag_in_quotes_is_a_flag() {
    let folder = folder(field(2, 2, &[]));
    let read = folder
        .write("pampa.toml", "[creatures.1]\nhostile = 'True'\nswims = 'yes'\nattackable = 'false'")
        .import("a.tmx");
    let keys = ["hostile", "movement", "aguavalida", "attackable"];
    assert_eq!(
        keys.map(|key| read.source.world.definitions.creatures[&1].number(key)),
        [1, 3, 1, 0]
    );
    assert_has(
        &folder.write("pampa.toml", "[creatures.1]\nhostile = 'very'").refusal("a.tmx"),
        &["hostile is", "true or false"],
    );
}
