//! What could be read wrongly without a word, or refused for no good reason.

use pampa_world::Direction;
use serde_json::json;

use crate::fixtures::{
    Questions, assert_has,
    tiled::{field, folder, layer, map, object, plain, read, sketch},
};

/// A tileset whose only tile is drawn as 9.
fn ninth(tile: &str, more: &str) -> String {
    format!(
        r#"<tileset firstgid="9" name="more" tilewidth="16" tileheight="16">
        <image source="art/land.png"/><tile id="0" {tile}</tile>{more}</tileset>"#
    )
}

fn properties(pairs: &[(&str, &str)]) -> String {
    let each =
        pairs.iter().map(|(key, value)| format!(r#"<property name="{key}" value="{value}"/>"#));
    format!("<properties>{}</properties>", String::from_iter(each))
}

fn row(tile: &str) -> String {
    map(3, 1, &[ninth(tile, ""), layer("Ground", &["191"])].concat())
}

#[test]
fn a_flag_with_no_value_is_true() {
    let blocked = read(row(&format!(">{}", properties(&[("blocked", "")]))));
    assert_eq!(sketch(&blocked), [".#."]);
    assert_has(&blocked.understood.concat(), &["blocked with no value, as true (1)"]);
    assert_eq!(sketch(&read(row(&format!(">{}", properties(&[("collision", "none")]))))), ["..."]);
}

#[test]
fn ice_and_sensors_are_no_walls_but_scenery_is() {
    let ice = object("type=\"collision\"", [1, 0, 1, 1], &[("key", "slide")]);
    assert_eq!(sketch(&read(field(3, 1, &[ice]))), ["..."]);
    let shape = |keys| format!("><objectgroup>{}</objectgroup>", object("", [0, 0, 1, 1], keys));
    assert_eq!(sketch(&read(row(&shape(&[("sensor", "true")])))), ["..."]);
    let well = object("type=\"scenery\" gid=\"9\"", [2, 1, 1, 1], &[]);
    let body = format!("{}<objectgroup>{well}</objectgroup>", ninth(&shape(&[]), ""));
    assert_eq!(sketch(&read(plain(3, 1, &body))), ["..#"]);
}

#[test]
fn zones_that_were_not_asked_for_are_told() {
    let read = read(field(
        4,
        1,
        &[
            object("", [0, 0, 1, 1], &[("isWall", "true")]),
            object("", [1, 0, 1, 1], &[("x", "3"), ("y", "0")]),
            object("name=\"warp to cave\"", [2, 0, 1, 1], &[]),
            object("", [3, 0, 1, 1], &[("music", "calm"), ("safe", "true")]),
        ],
    ));
    read.assert_told("theirs: iswall on the layer Things (1), x on the layer Things (1), y on the layer Things (1)");
    assert_has(&read.alarms(), &["make no teleport", "Things (2)"]);
}

#[test]
fn a_warp_to_elsewhere_never_leads_to_its_own_map() {
    let place = [("x", "2"), ("y", "0")];
    for (key, value) in [
        ("exitUrl", "/_/global/example.org/a.tmx"),
        ("exitUrl", "../other/a.tmx"),
        ("target_map", "b"),
        ("to", "b"),
    ] {
        let warp = object("type=\"warp\"", [0, 0, 1, 1], &[place[0], place[1], (key, value)]);
        let read = folder(field(3, 1, &[warp])).write("b.tmx", plain(3, 1, "")).import("");
        assert_eq!(read.teleports, 0, "{value}");
        assert_has(&read.alarms(), &["warps lead to no map"]);
    }
}

#[test]
fn a_tile_or_a_group_can_be_a_warp() {
    let keys = properties(&[("dest_map", "b"), ("dest_x", "2"), ("dest_y", "0")]);
    let group = format!("<group>{keys}{}</group>", layer("Door", &["010"]));
    for tmx in [row(&format!(">{keys}")), plain(3, 1, &group)] {
        let read = folder(tmx).write("b.tmx", plain(3, 1, "")).import("");
        assert_eq!(read.step(("a", 0, 0), Direction::East), Some(("teleport", ("b", 2, 0))));
    }
}

#[test]
fn defaults_reach_through_classes_and_projects_beside_the_maps() {
    let project = json!({"objectTypesFile": "old.xml", "propertyTypes": [
        {"name": "Body", "members": [{"name": "solid", "value": true}, {"name": "self", "propertyType": "Body"}]},
        {"name": "Crate", "members": [{"name": "physics", "propertyType": "Body", "value": {}}]},
        {"name": "Mat", "members": [{"name": "solid", "value": ""}]},
    ]});
    let old = r#"<objecttypes><objecttype name="Pond"><property name="water" default="true"/></objecttype></objecttypes>"#;
    let classes = ["Crate", "Mat", "Pond"].into_iter().zip(0..);
    let objects = classes.map(|(class, x)| object(&format!("type=\"{class}\""), [x, 0, 1, 1], &[]));
    let folder = folder(field(3, 1, &Vec::from_iter(objects)));
    folder.write("tiled/a.tiled-project", project.to_string()).write("tiled/old.xml", old);
    assert_eq!(sketch(&folder.import("")), ["#.~"]);
}

#[test]
fn what_the_editor_takes_is_taken() {
    let wang = r#"<wangsets><wangset name="w" tile="-1"><wangtile tileid="0" wangid="0x10"/></wangset></wangsets>"#;
    let more = [
        &ninth(">", wang),
        r#"<tileset firstgid="99" source=":/automap-tiles.tsx"/>"#,
        r#"<properties><property name="a" type="int" value=""/><property name="b" type="int" value="9999999999"/></properties>"#,
        r#"<objectgroup><object x="0" y="0"><polygon points=""/></object></objectgroup>"#,
    ];
    let tmx = map(2, 1, &[more.concat(), layer("Ground", &["12"])].concat());
    let folder = folder(tmx.replace("infinite=", "backgroundcolor=\"\" infinite="));
    folder.write("a.yaml", "- another program's").write("art/land.png", "version https://git-lfs");
    let pattern = json!({"regexp": r"m(\d)(\d)", "multiplierX": 32, "multiplierY": 16});
    let world = json!({"maps": [{"fileName": "a.tmx", "x": 0.0, "y": 0.0}, {"fileName": "m10.tmx", "x": 32, "y": 0}], "patterns": [pattern]});
    let read = folder
        .write("m10.tmx", plain(2, 1, ""))
        .write("a.world", world.to_string())
        .import("a.world");
    assert_eq!((sketch(&read), read.source.world.maps.len()), (vec![".#".into()], 2));
    assert_has(&read.alarms(), &["not drawn", "land.png"]);
}

#[test]
fn a_folder_outlasts_a_bad_object_a_bad_world_and_rules() {
    let apple = object("type=\"item\" name=\"apple\"", [0, 0, 1, 1], &[("amount", "1-5")]);
    let rule = map(1, 1, &[layer("input_Ground", &["1"]), layer("output_Ground", &["1"])].concat());
    let folder = folder(field(2, 1, &[apple]));
    let read = folder.write("a.world", "{").write("cliffs.tmx", rule).import("");
    assert_has(&read.alarms(), &["a.world is damaged", "its amount is \"1-5\""]);
    assert_eq!(read.source.world.maps.len(), 1);
    assert_has(&folder.refusal("a.tmx"), &["amount"]);
}
