//! The maps of a new game.

use pampa_world::{Feature, Ground, Kind, Terrain};

use crate::fixtures::{Folder, Questions, game::keyed};

#[test]
fn the_valley_is_sound_and_drawn_in_the_clients_art() {
    let folder = Folder::new();
    pampa_maps::write_valley(&folder.path("game/maps")).unwrap();
    let files = std::fs::read_dir(folder.path("game/maps")).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 40_000);
    let definitions =
        "creatures = { elder = {}, merchant = {}, rabbit = {}, rat = {} }\n[items.apple]";
    let read = folder.write("game/game.toml", "").define(definitions).game();
    let (source, world) = (&read.source, &read.source.world);
    assert!(read.findings.is_empty(), "{:?}", read.findings);
    assert!(pampa_maps::check(world).is_empty());
    assert!(source.atlas.is_none());
    assert_eq!((world.regions.len(), world.cities[0].name.as_str()), (1, "Valley"));
    assert!(world.terrain(world.start).has(Terrain::SAFE));

    let pond = world.zones.iter().find(|zone| zone.properties.name() == "Pond").unwrap();
    assert!(world.terrain(pond.area.centre()).is_water());
    assert!(world.maps[0].area.tiles().any(|it| source.look(it) == (Ground::Grass, Feature::Tree)));
    let placed = [read.placed(Kind::Creature), read.placed(Kind::Item)].concat();
    for key in ["elder", "merchant", "rabbit", "rat", "apple"] {
        assert!(placed.iter().any(|&(number, _)| number == keyed(&read, key).0), "{key}");
    }
}
