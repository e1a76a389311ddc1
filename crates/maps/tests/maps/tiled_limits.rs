//! Tiled files that are refused.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::fixtures::{
    Questions, assert_has,
    tiled::{data_layer, field, folder, layer, map, world},
};

#[test]
fn a_bad_map_is_refused_with_its_name_and_the_cause() {
    let sound = field(2, 2, &[]);
    let bomb = BASE64_STANDARD.encode(zstd::encode_all(&vec![0; 32 << 20][..], 1).unwrap());
    let bomb = format!("<data encoding=\"base64\" compression=\"zstd\">{bomb}</data>");
    let chunk = |x| format!(r#"<chunk x="{x}" y="{x}" width="1" height="1">1</chunk>"#);
    let scattered = data_layer(
        "Ground",
        1,
        1,
        &format!("<data encoding=\"csv\">{}{}</data>", chunk(0), chunk(99_999)),
    );
    let attributes: String = (0..50_000).map(|number| format!(" a{number}=''")).collect();
    for (tmx, cause) in [
        (sound.replace("orthogonal", "isometric"), "isometric maps are not supported"),
        (sound.replace("orthogonal", "hexagonal"), "hexagonal maps are not supported"),
        (sound.replace("orthogonal", "staggered"), "staggered maps are not supported"),
        (sound.replace("</map>", ""), "it ends inside <map>"),
        (sound.replace("1,1,1,1", "1,1,1"), "the layer \"Ground\" has 3 of its 4 tiles"),
        (sound.replace("1,1,1,1", "1,x,1,1"), "invalid digit"),
        (sound.replacen("tilewidth=\"16\"", "tilewidth=\"0\"", 1), "1 to 1024 pixels"),
        (map(2, 2, &data_layer("Ground", 2, 2, &bomb)), "has more than its 4 tiles"),
        (map(100_000, 100_000, ""), "100000x100000 tiles is over the limit"),
        (
            map(1, 1, &scattered).replace("infinite=\"0\"", "infinite=\"1\""),
            "spread over 100000x100000",
        ),
        (map(2, 2, &"<group>".repeat(50_000)), "nest more than 64 deep"),
        (map(2, 2, &format!("<group{attributes}/>")), "over 64 attributes"),
        (map(2, 2, &format!("<tileset source='a.tsx'{attributes}/>")), "over 64 attributes"),
        (map(1, 1, &layer("Collision", &["1"])), "no land to start on"),
        ("not a map".into(), "is damaged"),
    ] {
        assert_has(&folder(tmx).refusal("a.tmx"), &["a.tmx", cause]);
    }
}

#[test]
fn a_bad_tileset_or_template_is_the_file_that_is_named() {
    let folder = folder(map(2, 2, r#"<tileset firstgid="9" source="more.tsx"/>"#));
    assert_has(&folder.refusal("a.tmx"), &["more.tsx", "No such file"]);
    assert_has(
        &folder.write("more.tsx", "<tileset><image></tileset>").refusal("a.tmx"),
        &["more.tsx", "line 1"],
    );
    assert_has(&folder.write("more.tsx", "").refusal("a.tmx"), &["more.tsx is damaged"]);

    folder.write("a.tmx", field(2, 2, &["<object template=\"loop.tx\"/>".into()]));
    folder.write("loop.tx", "<template><object template=\"loop.tx\"/></template>");
    assert_has(&folder.refusal("a.tmx"), &["loop.tx", "templates"]);
}

#[test]
fn a_bad_world_is_refused() {
    let folder = folder(field(10, 10, &[]));
    for (text, cause) in [
        (world(&[("a.tmx", 0, 0), ("./a.tmx", 10, 0)]), "a.tmx: it is listed twice"),
        (world(&[("a.tmx", 0, 0), ("c.tmx", 10, 0)]), "c.tmx: No such file"),
        (world(&[("a.tmx", 9_000_000, 0)]), "tiles from the origin"),
        (world(&[]), "w.world: it lists no maps"),
        ("{\"maps\": [".into(), "w.world is damaged"),
    ] {
        assert_has(&folder.write("w.world", text).refusal("w.world"), &[cause]);
    }
}

#[test]
fn a_missing_image_is_reported_and_the_map_still_loads() {
    let read = folder(field(2, 2, &[]).replace("land.png", "lost.png")).import("a.tmx");
    assert!(read.source.atlas.is_none());
    read.assert_told("lost.png was not found");
}
