//! A game's `game.toml`, and which files are read.

use std::fs;

use pampa_maps::{decode, generate, read_game, read_game_settings};

use crate::fixtures::{
    Folder, Questions, assert_has, game,
    tiled::{field, world},
    utf16,
};

#[test]
fn settings_have_defaults() {
    let read = read_game(&game::tiled("", &[]).path("game")).unwrap();
    assert_eq!((read.import.source.world.name.as_str(), read.state_version), ("world", 1));
    assert_eq!(game::argentum("").game().source.world.name, "world");
}

#[test]
fn settings_reach_every_sort_of_world() {
    let settings = "name = 'My Game'\nwindow = [15, 11]\nstate_version = 3\npublic_keys = ['desc']";
    for folder in [game::tiled(settings, &[]), game::generated(settings), game::argentum(settings)]
    {
        let world = folder.game().source.world;
        assert_eq!((world.name.as_str(), world.geometry().window_size()), ("my-game", [15, 11]));
        assert_eq!(world.public_keys, vec!["desc".to_owned()].into());
        assert_eq!(read_game_settings(&folder.path("game")).unwrap().state_version, 3);
    }
    let world = game::tiled("region = [48, 48]", &[]).game().source.world;
    assert_eq!(world.geometry().region_size(), [48, 48]);
}

#[test]
fn a_generated_world_is_the_generators() {
    assert!(game::generated("name = 'pampa'").game().source == generate(3, 1, 1));
}

#[test]
fn a_mistake_names_its_line() {
    for (text, cause) in [
        ("nmae = 'a'", "unknown key `nmae`"),
        ("name = 'a", ""),
        ("state_version = 0", "1 or more"),
        ("window = [170, 13]", "170"),
        ("window = [17]", "[width, height]"),
        ("maps = 'maps/b.tmx'", "was not found"),
        ("maps = 'game.toml'", "must be a .world"),
        ("maps = '../a.tmx'", "outside the game's folder"),
        ("maps = 'maps'\n[generate]", "not both"),
        ("generate.rows = 0", "1 or more"),
        ("generate = { size = 1 }", "unknown key `size`"),
        ("[generate]\nrows = 101\ncolumns = 100", "over the limit"),
        ("region = [90, 90]\n[generate]", "remove `region`"),
        ("[spawns]", "[[spawns]]"),
    ] {
        let refusal = game::tiled(&format!("# A game\n\n{text}"), &[]).game_refusal();
        assert_has(&refusal, &["game.toml:3: ", cause]);
    }
    let folder = game::argentum("");
    folder.write("game/maps/overrides.toml", "\n[[force]]\nwest = 1\neast = 9");
    assert_has(&folder.game_refusal(), &["maps/overrides.toml:2: there is no map 9"]);
}

#[test]
fn all_maps_are_read_and_must_be_sound() {
    let folder = game::tiled("", &[]);
    let keys = || Vec::from_iter(folder.game().source.world.maps.into_iter().map(|map| map.key));
    folder.write("game/maps/b.tmx", field(4, 4, &[]));
    assert_eq!(keys(), ["a", "b"]);
    assert_has(&folder.write("game/maps/b.tmx", "<map").game_refusal(), &["b.tmx is damaged"]);
    folder.write("game/maps/b.tmx", field(4, 4, &[]));
    folder.write("game/maps/w.world", world(&[("a.tmx", 0, 0), ("b.tmx", 1, 1)]));
    assert_has(&folder.game_refusal(), &["b.tmx: it overlaps map a"]);
    folder.write("game/game.toml", "maps = 'Maps\\B.tmx'");
    assert_eq!(keys(), ["b"]);
    assert_has(
        &Folder::new().write("game/game.toml", "").game_refusal(),
        &["maps: ", "[generate]"],
    );
}

#[test]
fn nothing_outside_the_folder_is_read() {
    let image = |path| field(4, 4, &[]).replace("art/land.png", path);
    let tileset = r#"<tileset firstgid="99" source="../../t.tsx"/><layer"#;
    for (file, text) in [
        ("maps/a.tmx", image("../../land.png")),
        ("maps/a.tmx", image("..\\..\\missing.png")),
        ("maps/a.tmx", image("C:/art/land.png")),
        ("maps/a.tmx", field(4, 4, &[]).replace("<layer", tileset)),
        ("maps/w.world", world(&[("../../a.tmx", 0, 0)])),
        ("maps/a.toml", "atlas = '../../atlas.json'".into()),
    ] {
        let folder = game::tiled("", &[]);
        folder.image("land.png", 64, 32).write(&format!("game/{file}"), text);
        assert_has(&folder.game_refusal(), &[&format!("{file}: "), "outside the game's folder"]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_may_not_lead_outside() {
    let folder = game::tiled("", &[]);
    folder.write("b.toml", "").define("");
    std::os::unix::fs::symlink(folder.path("b.toml"), folder.path("game/definitions/b.toml"))
        .unwrap();
    assert_has(&folder.game_refusal(), &["definitions/b.toml", "outside the game's folder"]);
}

#[test]
fn argentum_definitions_outside_the_folder_are_not_found() {
    let folder = game::argentum("maps = 'maps/Maps'");
    assert!(!folder.game().source.world.definitions.creatures.is_empty());
    fs::rename(folder.path("game/maps/Dat"), folder.path("Dat")).unwrap();
    fs::rename(folder.path("game/maps/Maps"), folder.path("game/old")).unwrap();
    folder.write("game/game.toml", "maps = 'old'").game().assert_told("NPCs.dat was not found");
}

#[test]
fn files_as_people_save_them_give_the_same_world() {
    let settings = "[[zones]]\nname = 'Ombú'\nat = 'start'\nsize = [3, 3]\n";
    let definitions = "[creatures.spider]\nname = 'Araña'\ngreeting = '''Sí,\nseñor'''\n";
    let clean = game::tiled(settings, &[]).define(definitions).game().source;
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        utf16,
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ];
    for save in savers {
        assert_eq!(decode(&save(definitions)), definitions);
        let folder = Folder::new();
        folder.write("game/GAME.TOML", save(&settings.replace('\n', "\r\n")));
        folder.write("game/Definitions/x/A.TOML", save(&definitions.replace('\n', "\r\n")));
        folder.write("game/MAPS/a.TMX", save(&field(20, 20, &[])));
        folder.image("game/MAPS/art/land.png", 64, 32);
        for litter in [".#a.toml", "a.toml~", "._a.toml", "#a.toml#", ".old/a.toml"] {
            folder.write(&format!("game/Definitions/{litter}"), "\0");
        }
        folder.write("game/MAPS/._a.tmx", "\0");
        assert!(folder.game().source == clean);
    }
}
