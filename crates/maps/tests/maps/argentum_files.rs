//! Finding and reading an Argentum world's files.

use std::fs;

use pampa_maps::ImportSettings;
use pampa_world::Kind;

use crate::fixtures::{
    Folder, Questions,
    argentum::{Format, Maps, NPCS, OBJECTS},
    assert_has, import, utf16,
};

pub fn two_maps() -> Maps {
    let mut maps = Maps::grid(&[&[1, 2]]);
    maps.map(1).creatures.insert((20, 20), 1);
    maps.map(2).objects.insert((30, 30), [1, 5]);
    maps
}

#[test]
fn any_layout_and_letter_case_gives_the_same_world() {
    let (maps, folder) = (two_maps(), Folder::new());
    for (number, map) in &maps.maps {
        for (extension, bytes) in map.files(*number, Format::Map16) {
            let name = format!("MAPA{number}.{}", extension.to_uppercase());
            folder.write(&format!("world/Game Server/Mundos/Alkon/{name}"), &bytes);
            folder.write(&format!("world/Game Server/WorldBackUp/{name}"), "stale");
            folder.write(&format!("world/Cliente/Mapas/mapa{number}.map"), "the client's own");
        }
    }
    folder.write("world/Game Server/Mundos/Alkon/Mapa1-.map", "stray");
    folder.write("world/Game Server/Mundos/Alkon/Mapa1.map.inf", "stray");
    folder.write("world/Game Server/Mundos/Alkon/Mapa3.map", "no .inf");
    folder
        .write("world/Game Server/DAT/npcs.DAT", NPCS)
        .write("world/Game Server/DAT/OBJ.Dat", OBJECTS);
    folder.write("world/Game Server/DAT/ciudades.dat", "[Ullathorpe]\nMAPA=1\nX=50\nY=50");
    folder.write("world/Cliente/Init/obj.dat", "[OBJ1]\nName=Wrong");

    let found = folder.import("world");
    assert!(found.source == maps.import(Format::Map16).source);
    found.assert_told("map 3: skipped");
    let from_inside = folder.import("world/Game Server/Mundos/Alkon");
    assert_eq!(from_inside.source.placements, found.source.placements);
}

#[test]
fn text_is_read_as_people_save_it() {
    let clean = two_maps().import(Format::Map16).source;
    assert_eq!(clean.world.definitions.creatures[&1].name(), "Araña pequeña");
    let untidy =
        NPCS.replace('=', " = ").replace("[NPC1]", "' Name=comment\n  [npc1] ' bosque\n# MaxHP=1")
            + "name=Second\n[NPC1]\nName=Repeated\nOther=1\n";
    let windows = encoding_rs::WINDOWS_1252.encode(NPCS).0.into_owned();
    let crlf = NPCS.replace('\n', "\r\n");
    for bytes in [
        windows,
        utf16(&crlf),
        format!("\u{feff}{crlf}").into(),
        untidy.into(),
        NPCS.replace("=30", "=\"30\"").into(),
        NPCS.replace('ñ', "n\u{303}").into(),
    ] {
        let folder = two_maps().write(Format::Map16);
        assert!(folder.write("world/Dat/NPCs.dat", bytes).import("world").source == clean);
    }
}

#[test]
fn every_key_is_kept() {
    let folder = two_maps().write(Format::Map16);
    folder.write("world/Dat/NPCs.dat", "[NPC1]\nOwnKey=x y\nDrop1=12-1  ' Oro\n");
    let world = folder.import("world").source.world;
    let creature = &world.definitions.creatures[&1];
    assert_eq!((creature.text("ownkey"), creature.number("drop1")), ("x y", 12));
    assert_eq!(world.property(world.start, "zona"), "CAMPO");
}

#[test]
fn a_damaged_map_is_named_with_the_cause_and_the_others_are_read() {
    type Damage = fn(&mut Vec<u8>);
    let cases: [(Format, &str, Damage, &str); 7] = [
        (Format::Map16, "Mapa2.map", |bytes| bytes.truncate(9000), "ends too soon"),
        (Format::Map32, "Mapa2.map", |bytes| bytes.push(0), "1 bytes after its last tile"),
        (Format::Map16, "Mapa2.inf", |bytes| bytes[12] = 9, "tile (3, 1) has the unknown flags"),
        (Format::Map16, "Mapa2.inf", Vec::clear, "ends too soon"),
        (Format::Winter, "Mapa2.csm", |bytes| bytes.truncate(40_500), "ends too soon"),
        (Format::Ao20, "Mapa2.csm", |bytes| bytes[3] = 0x7f, "which it cannot hold"),
        (Format::Iao, "Mapa2.csm", |bytes| bytes.resize(17 << 20, 0), "the limit is 16 MiB"),
    ];
    for (format, name, damage, cause) in cases {
        let (folder, file) = (two_maps().write(format), format!("world/Maps/{name}"));
        let mut bytes = fs::read(folder.path(&file)).unwrap();
        damage(&mut bytes);
        let read = folder.write(&file, &bytes).import("world");
        assert_has(&read.alarms(), &["map 2: skipped", name, cause]);
        assert_eq!(read.source.world.maps.len(), 1);
        assert_has(&folder.write(&file.replace('2', "1"), bytes).refusal("world"), &["Mapa1"]);
    }
    assert_has(&Folder::new().write("world/notes.txt", "").refusal("world"), &["no Argentum map"]);
}

#[test]
fn an_atlas_gives_pictures_to_the_graphics_in_use() {
    let mut maps = two_maps();
    maps.map(1).layers[2].insert((20, 21), 7000);
    let folder = maps.write(Format::Map16);
    let atlas = |width| {
        format!(
            r#"{{"6000": {{"image": "Art\\Sheet.PNG", "x": 0, "y": 0, "width": 32, "height": 32}},
                "7000": {{"image": "art/sheet.png", "x": 32, "y": 0, "width": {width}, "height": 96}},
                "9": {{"image": "unused.png", "x": 0, "y": 0, "width": 1, "height": 1}}}}"#
        )
    };
    folder.image("world/art/sheet.png", 96, 96).write("world/atlas.json", atlas(64));
    let read = folder.import("world");
    let pictures = read.source.atlas.as_ref().unwrap();
    assert_eq!((pictures.graphics.len(), pictures.images.len()), (2, 1));
    assert_eq!((pictures.graphics[&7000].left, pictures.graphics[&7000].top), (-16, -64));
    read.assert_told("the atlas lacks 1 graphics in use, from 506 up");

    assert_has(
        &folder.write("world/atlas.json", atlas(65)).refusal("world"),
        &["atlas.json", "7000"],
    );
    folder.write("world/atlas.json", atlas(64)).write("world/art/sheet.png", "a secret");
    assert_has(&folder.refusal("world"), &["sheet.png", "not a PNG"]);
}

#[test]
fn settings_name_the_world_and_are_held_to_the_geometry() {
    let folder = two_maps().write(Format::Map16);
    let with = |settings| import(&folder.path("world"), &settings);
    let named =
        with(ImportSettings { name: Some("Mi Mundo.*>".into()), ..Default::default() }).unwrap();
    assert_eq!(named.source.world.name, "mi-mundo");
    assert_eq!(named.placed(Kind::Creature), [(1, ("1", 20, 20))]);
    let wide = with(ImportSettings { window: Some([35, 13]), ..Default::default() });
    assert_has(&wide.unwrap_err().to_string(), &["needs at least 21"]);
}
