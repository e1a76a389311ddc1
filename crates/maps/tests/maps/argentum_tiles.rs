//! What an Argentum map's contents become, in every format.

use pampa_maps::{Counts, ImportSettings};
use pampa_world::{Direction, Feature, Kind, Level, Terrain};

use crate::fixtures::{
    Questions,
    argentum::{Format, GRASS, Maps, WATER},
    import,
};

pub fn village() -> Maps {
    let mut maps = Maps::grid(&[&[1, 2]]);
    maps.map(2).safe = true;
    maps.map(3).exits.insert((9, 40), [1, 60, 60]);
    let map = maps.map(1);
    map.blocked.extend([(20, 20), (29, 30), (30, 30), (50, 50), (3, 3)].map(|at| (at, 15)));
    map.layers[0].extend([(40, 40), (41, 40), (42, 40)].map(|at| (at, WATER)));
    for layer in 1..4 {
        map.layers[layer].insert((42, 40), 100 + layer as i32);
    }
    map.triggers.extend([
        ((60, 20), 1),
        ((61, 20), 3),
        ((62, 20), 4),
        ((63, 20), 9),
        ((64, 20), -2),
    ]);
    map.objects.extend([((20, 20), [4, 1]), ((30, 30), [6, 1]), ((25, 25), [1, 7])]);
    map.objects.extend([((2, 2), [1, 1]), ((26, 25), [77, 1])]);
    map.creatures.extend([
        ((20, 20), 1),
        ((20, 19), 1),
        ((39, 40), 2),
        ((5, 70), 1),
        ((70, 70), 8),
    ]);
    map.exits.extend([((70, 20), [3, 50, 50]), ((71, 20), [1, 20, 20]), ((72, 20), [3, 2, 50])]);
    map.exits.extend([((73, 20), [9, 50, 50]), ((74, 20), [2, 101, 50]), ((75, 20), [-1, 5, 5])]);
    maps
}

#[test]
fn all_formats_give_the_same_tiles() {
    let classic = village().import(Format::Map16);
    assert_eq!(classic.counts[0], Counts { blocked: 4, water: 2, walkable: 82 * 86 - 6 });
    use Format::{Ao20, Fixed, Iao, Iao14, Map32, Resurrection, Winter};
    for format in [Map32, Fixed, Ao20, Iao, Iao14, Winter, Resurrection] {
        let read = village().import(format);
        assert_eq!(read.counts, classic.counts, "{format:?}");
        assert_eq!(read.source.placements, classic.source.placements, "{format:?}");
        assert_eq!(read.source.world.teleports, classic.source.world.teleports, "{format:?}");
        assert!(read.source.art == classic.source.art, "{format:?}");
        for (region, expected) in
            read.source.world.regions.iter().zip(&classic.source.world.regions)
        {
            assert!(region.terrain == expected.terrain && region.triggers == expected.triggers);
            let properties = &read.source.world.maps[region.maps[0]].properties;
            assert_eq!((properties.name(), properties.text("zona")), ("Río Ñandú", "CAMPO"));
        }
    }
}

#[test]
fn layers_and_triggers_are_kept_and_set_flags() {
    let read = village().import(Format::Map16);
    let index = read.source.world.geometry().index_in_region(read.tile(("1", 42, 40)));
    let layers =
        read.source.art[0].layers.iter().map(|layer| (layer.level(), layer.graphics[index]));
    let expected =
        [(Level::Below, 1505), (Level::Below, 101), (Level::Among, 102), (Level::Roof, 103)];
    assert_eq!(Vec::from_iter(layers), expected);
    assert_eq!([60, 63, 64].map(|x| read.source.world.trigger(read.tile(("1", x, 20)))), [1, 9, 0]);
    let flags = [Terrain::UNDER_ROOF, Terrain::NO_CREATURES, Terrain::SAFE, Terrain::OPEN];
    assert_eq!([60, 61, 62, 63].map(|x| read.terrain(("1", x, 20))), flags);
    assert_eq!(read.terrain(("2", 50, 50)), Terrain::SAFE);
    assert_eq!([41, 42].map(|x| read.terrain(("1", x, 40))), [Terrain::WATER, Terrain::OPEN]);
}

#[test]
fn objects_become_items_doors_and_scenery() {
    let read = village().import(Format::Map16);
    assert_eq!(read.placed(Kind::Item), [(1, ("1", 25, 25))]);
    assert_eq!(read.placed(Kind::Fixture), [(6, ("1", 29, 30)), (6, ("1", 30, 30))]);
    assert_eq!([29, 30].map(|x| read.terrain(("1", x, 30))), [Terrain::OPEN; 2]);
    assert_eq!(Vec::from_iter(read.source.art[0].scenery.iter().map(|it| it.definition)), [4]);
    assert_eq!(read.source.look(read.tile(("1", 20, 20))).1, Feature::Tree);
    read.assert_told("map 1 (2, 2): dropped an object in the margin");
    read.assert_told("map 1 (26, 25): dropped object 77, which has no definition");
}

#[test]
fn creatures_and_the_start_are_moved_to_where_they_can_stand() {
    let read = village().import(Format::Map16);
    let expected = [(1, ("1", 10, 70)), (1, ("1", 20, 19)), (1, ("1", 21, 20)), (2, ("1", 40, 40))];
    assert_eq!(read.placed(Kind::Creature), expected);
    assert_eq!(read.name(read.source.world.start), ("1", 50, 49));
    read.assert_told("map 1 (20, 20): creature 1 (Araña pequeña) is in a wall: moved to (21, 20)");
    read.assert_told("map 1 (39, 40): creature 2 (Tiburón) is on land: moved to (40, 40)");
    read.assert_told("map 1 (5, 70): moved a creature in from the margin");
    read.assert_told("map 1 (70, 70): dropped creature 8, which has no definition");
}

#[test]
fn teleports_land_on_free_tiles_or_are_dropped() {
    let read = village().import(Format::Map16);
    let onto = |x| read.step(("1", x, 21), Direction::North).unwrap();
    assert_eq!(onto(70), ("teleport", ("3", 50, 50)));
    assert_eq!(onto(71), ("teleport", ("1", 20, 19)));
    assert_eq!(onto(72), ("teleport", ("3", 10, 50)));
    assert_eq!([73, 74, 75].map(|x| onto(x).0), ["walk"; 3]);
    assert_eq!(read.step(("3", 10, 40), Direction::West), Some(("teleport", ("1", 60, 60))));
    assert_eq!(read.step(("3", 10, 41), Direction::West), None);
    read.assert_told("map 1 (73, 20): dropped an exit to map 9, which does not exist");
    read.assert_told("map 1 (74, 20): dropped an exit to a tile outside map 2");
}

#[test]
fn water_follows_the_fork_or_the_setting() {
    let mut maps = Maps::grid(&[&[1]]);
    maps.map(1).layers[0].extend([((20, 20), 12439 + 15), ((21, 20), 468), ((22, 20), GRASS + 1)]);
    let wet =
        |read: pampa_maps::Import| [20, 21, 22].map(|x| read.terrain(("1", x, 20)).is_water());
    assert_eq!(wet(maps.import(Format::Map16)), [false, false, false]);
    assert_eq!(wet(maps.import(Format::Map32)), [true, false, false]);
    assert_eq!(wet(maps.import(Format::Ao20)), [false, true, false]);
    let settings = ImportSettings { water: vec![6001..=6001, 1..=5], ..Default::default() };
    let folder = maps.write(Format::Map32);
    assert_eq!(wet(import(&folder.path("world"), &settings).unwrap()), [false, false, true]);
}
