//! Tiled's JSON formats, which must give what its XML does.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::fixtures::{
    assert_has,
    tiled::{folder, layer, map, read, sketch},
};

fn tileset() -> Value {
    let tile = |id, name, value| json!({"id": id, "properties": [{"name": name, "type": "bool", "value": value}]});
    json!({
        "firstgid": 1, "name": "land", "tilewidth": 16, "tileheight": 16.0, "image": "art/land.png",
        "tiles": [tile(1, "Collides", true), tile(2, "water", true), tile(3, "water", false)],
    })
}

fn json_map(tileset: Value, ground: Value) -> Value {
    let mut layer =
        json!({"type": "tilelayer", "name": "Ground", "width": 3, "height": 2, "visible": true});
    layer.as_object_mut().unwrap().extend(ground.as_object().unwrap().clone());
    let music = json!([{"name": "music", "type": "file", "value": "a \"b\" <c>"}]);
    let points = json!([{"x": 0, "y": 0}, {"x": 14.5, "y": 0}, {"x": 14.5, "y": 30}]);
    let objects = json!([
        {"id": 1, "name": "Ría & co", "type": "", "x": 0, "y": 0, "width": 32, "height": 16, "properties": music},
        {"id": 2, "type": "", "class": "solid", "x": 0, "y": 16, "polygon": points},
        {"id": 3, "type": "start", "x": 24, "y": 24, "point": true},
    ]);
    json!({
        "type": "map", "version": 1.2, "width": 3, "height": 2, "tilewidth": 16, "tileheight": 16, "infinite": false,
        "tilesets": [tileset],
        "layers": [layer, {"type": "group", "layers": [{"type": "objectgroup", "objects": objects}]}],
    })
}

#[test]
fn each_form_gives_the_same_world_as_xml() {
    let objects = r#"<objectgroup>
        <object id="1" name="Ría &amp; co" x="0" y="0" width="32" height="16">
            <properties><property name="music" value="a &quot;b&quot; &lt;c>"/></properties></object>
        <object id="2" type="solid" x="0" y="16"><polygon points="0,0 14.5,0 14.5,30"/></object>
        <object id="3" type="start" x="24" y="24"><point/></object></objectgroup>"#;
    let expected = read(map(3, 2, &(layer("Ground", &["123", "111"]) + objects)));
    assert_eq!(sketch(&expected), [".#~", "#.."]);

    let tiles = [1_u32, 2, 3, 1, 1, 1];
    let packed = BASE64_STANDARD
        .encode(zstd::encode_all(&tiles.map(u32::to_le_bytes).concat()[..], 1).unwrap());
    let mut old = tileset();
    (old["tiles"], old["tileproperties"]) =
        (json!({"3": {}}), json!({"1": {"collides": true}, "2": {"water": true}}));
    let mut infinite = json_map(
        tileset(),
        json!({"chunks": [{"x": 0, "y": 0, "width": 3, "height": 2, "data": tiles}]}),
    );
    infinite["infinite"] = true.into();
    for json in [
        json_map(tileset(), json!({"data": tiles})),
        json_map(old, json!({"data": packed, "encoding": "base64", "compression": "zstd"})),
        json_map(
            json!({"firstgid": 1, "source": "land.tsj"}),
            json!({"data": tiles, "encoding": "csv"}),
        ),
        infinite,
    ] {
        for file in ["a.tmj", "a.json"] {
            let folder = folder("");
            folder
                .write("land.tsj", tileset().to_string())
                .write(file, format!("\u{feff}{json:#}"));
            assert!(folder.import(file).source == expected.source, "{json}");
        }
    }
}

#[test]
fn a_bad_one_is_refused_with_the_cause() {
    let sound = json_map(tileset(), json!({"data": [1, 1, 1, 1, 1, 1]})).to_string();
    for (text, cause) in [
        (sound.replace("[1,1,1,1,1,1]", "[1,1]"), "has 2 of its 6 tiles"),
        (sound.replace("\"width\":3", "\"width\":3e9"), "over the limit"),
        (sound.replace("[1,1,1,1,1,1]", "[1,1,1,1,1,\"</data>\"]"), "invalid digit"),
        (sound[..40].into(), "line 1 column 40"),
        ("[".repeat(100_000), "recursion limit"),
        ("{}".into(), "not a map"),
    ] {
        assert_has(&folder("").write("a.tmj", text).refusal("a.tmj"), &["a.tmj", cause]);
    }
}
