//! The layouts of the forks, and their repositories.

use std::fs;

use pampa_world::{Kind, Terrain};

use crate::{
    argentum_files::two_maps,
    fixtures::{
        Folder, Questions,
        argentum::{Format, Maps, NPCS, OBJECTS, shorts},
        assert_has, game,
    },
};

#[test]
fn lights_particles_and_radii_change_nothing_else() {
    let corners = [shorts(&[0, 1, 0, -1]), vec![0x1f; 8]].concat();
    for format in [Format::Map16, Format::Map32] {
        let clean = two_maps().import(format).source;
        for (light, name) in [(&corners, "Winter AO's"), (&shorts(&[3, 255, 0, 9]), "Sagradas'")] {
            let mut maps = two_maps();
            let both = [&shorts(&[7]), &light[..]].concat();
            maps.map(2).extras.extend([((4, 4), (0x20, shorts(&[7]))), ((50, 9), (0x60, both))]);
            maps.maps.values_mut().for_each(|map| map.radius = Some(0));
            maps.map(1).radius = Some(3);
            let read = maps.import(format);
            assert!(read.source == clean, "{format:?} {name}");
            assert_has(&read.understood[0], &[name, "exits that have a radius"]);
            read.assert_told("3 lights and particles");
            read.assert_told("86 exits have a radius");
        }
    }
}

#[test]
fn noagarrable_makes_scenery() {
    let mut maps = two_maps();
    maps.map(1).objects.insert((30, 30), [2, 1]);
    let folder = maps.write(Format::Map16);
    let read = folder
        .write("world/Dat/obj.dat", "[OBJ1]\nNoAgarrable=0\n[OBJ2]\nNoAgarrable=1")
        .import("world");
    assert_eq!(read.placed(Kind::Item), [(1, ("2", 30, 30))]);
    assert_eq!(read.source.art[0].scenery[0].definition, 2);
}

#[test]
fn the_servers_maps_are_found_among_larger_copies() {
    let cases: [(_, _, &[(&str, &str)]); 9] = [
        ("Juego/Maps", "Mapas del Editor/Maps", &[("Mapas del Editor/Dat/obj.dat", "")]),
        ("Juego/Maps", "Otro/Maps", &[("Otro/Dat/obj.dat", ""), ("Juego/server.INI", "")]),
        ("Juego/Maps", "Juego/WorldSave", &[]),
        ("Juego/Maps", "Recursos", &[]),
        ("Juego/Maps", "Juego/MapsOld", &[]),
        ("Juego/Cliente y Servidor", "Juego/Mapas nuevos", &[]),
        (
            "Juego/Maps",
            "Recursos",
            &[("Juego/obj.dat", ""), ("Juego/Dat (2)/obj.dat", ""), ("Juego/Dat (2)/NPCs.dat", "")],
        ),
        (
            "Juego/Old",
            "Juego/Maps",
            &[("Juego/Server.ini", ""), ("Juego/Dat/Map.dat", "[INIT]\nMapPath=Old")],
        ),
        (
            "Juego/Mundos/B",
            "Juego/Mundos/A",
            &[("Juego/Dat/Map.dat", "[INIT]\nMapPath=\\mundos\\b\\")],
        ),
    ];
    for (right, wrong, more) in cases {
        let folder = Folder::new();
        for (place, maps) in [(right, two_maps()), (wrong, Maps::grid(&[&[1, 2, 3]]))] {
            for (number, map) in &maps.maps {
                for (extension, bytes) in map.files(*number, Format::Map16) {
                    folder.write(&format!("repo/{place}/Mapa{number}.{extension}"), bytes);
                }
            }
        }
        folder.write("repo/Juego/Dat/NPCs.dat", NPCS).write("repo/Juego/Dat/obj.dat", OBJECTS);
        more.iter().for_each(|(file, text)| _ = folder.write(&format!("repo/{file}"), text));
        let read = folder.import("repo");
        assert_eq!(
            (read.source.world.maps.len(), read.placed(Kind::Item).len()),
            (2, 1),
            "{wrong}"
        );
        read.assert_told("the 3 maps in");
    }
}

#[test]
fn maps_that_cannot_be_read_are_not_called_absent() {
    assert_has(
        &Folder::new().write("w/Maps/Mapa1.msv", "").refusal("w"),
        &["Mapa1.msv", "cannot read"],
    );
    let folder = Maps::grid(&[&[1]]).write(Format::Map16);
    folder.write("world/Server/Mapa1.msv", "").write("world/Server/Mapa2.msv", "");
    assert_has(&folder.refusal("world"), &["Mapa1.msv", "cannot read"]);
    assert_has(&Folder::new().write("w/Mapas/Mapa1.map", "").refusal("w"), &["server's folder"]);
}

#[test]
fn a_game_takes_no_damaged_map_but_a_leftover() {
    let folder = game::argentum("");
    folder.write("game/maps/Maps/Mapa9.map", "").write("game/maps/Maps/Mapa9.inf", "");
    assert_has(&folder.game_refusal(), &["Mapa9.map is damaged"]);
    fs::write(folder.path("game/maps/Dat/Map.dat"), "[INIT]\nNumMaps=8").unwrap();
    assert_has(&folder.game().alarms(), &["Mapa9.map"]);
}

#[test]
fn each_csm_layout_has_its_own_safe_flag_and_roofs() {
    for (format, roofs) in [
        (Format::Ao20, [true, true, true, true]),
        (Format::Iao, [true, false, false, true]),
        (Format::Winter, [true, false, false, true]),
        (Format::Iao14, [true, false, false, true]),
        (Format::Resurrection, [true, false, false, true]),
        (Format::Map16, [true, false, false, false]),
    ] {
        let mut maps = Maps::grid(&[&[1, 2]]);
        maps.map(2).safe = true;
        maps.map(1).triggers.extend([
            ((20, 20), 1),
            ((30, 20), 16),
            ((40, 20), 19),
            ((50, 20), 37),
        ]);
        let read = maps.import(format);
        let has = |map, x, flag| read.terrain((map, x, 20)).has(flag);
        assert_eq!([20, 30, 40, 50].map(|x| has("1", x, Terrain::UNDER_ROOF)), roofs, "{format:?}");
        assert_eq!(["1", "2"].map(|map| has(map, 60, Terrain::SAFE)), [false, true], "{format:?}");
    }
}

#[test]
fn a_doubtful_reading_is_told() {
    let mut maps = Maps::grid(&[&[1, 2, 3]]);
    assert_has(&maps.import(Format::Map16).alarms(), &["no wall was found"]);
    maps.map(1).blocked.insert((40, 40), 15);
    assert_eq!(maps.import(Format::Winter).alarms(), "");

    let folder = maps.write(Format::Map16);
    folder.write("world/Maps/Mapa2.map", &maps.map(2).files(2, Format::Map32)[0].1);
    folder.write("world/Maps/Mapa3.dat", [0; 9]).write("world/Dat/Ciudades.dat", [0; 9]);
    let read = folder.import("world");
    assert_has(&read.alarms(), &["map 2: unlike", "32-bit", "Mapa3.dat", "no cities"]);
    assert_eq!(read.source.world.maps.len(), 3);

    let folder = maps.write(Format::Winter);
    for (number, map) in &maps.maps {
        let longer = [&map.files(*number, Format::Winter)[0].1[..], &[0; 3]].concat();
        folder.write(&format!("world/Maps/Mapa{number}.csm"), longer);
    }
    folder.write("world/Maps/Mapa4.csm", [0; 60_000]);
    assert_has(&folder.import("world").alarms(), &["no map ends where", "it holds nothing"]);
}

#[test]
fn a_gate_does_not_decide_the_size_of_regions() {
    let mut maps = Maps::grid(&[&[1, 2]]);
    maps.map(1).exits.insert((50, 76), [2, 50, 26]);
    maps.map(2).exits.extend((30..52).map(|x| ((x, 90), [1, x, 30])));
    assert_eq!(maps.import(Format::Map16).source.world.geometry().region_size(), [82, 86]);

    let mut maps = Maps::grid(&[&[1, 2, 3]]);
    maps.maps.append(&mut Maps::framed([(12, 11), (89, 90)], &[&[8, 9]]).maps);
    maps.import(Format::Map16).assert_told("than 82x86, which stay teleports: 8, 9");
}
