//! What only the `.csm` layouts have.

use std::fs;

use pampa_world::{DIRECTIONS, Direction, Terrain};

use crate::fixtures::{
    Questions,
    argentum::{Format, Maps, WATER},
};

#[test]
fn a_side_forbids_entering_while_heading_that_way() {
    let mut maps = Maps::grid(&[&[1]]);
    maps.map(1).blocked.extend([((20, 20), 1 | 2), ((30, 20), 15), ((40, 20), 16)]);
    let read = maps.import(Format::Ao20);
    let from = [(20, 21), (19, 20), (20, 19), (21, 20)];
    let passes =
        from.iter().zip(DIRECTIONS).map(|(&(x, y), way)| read.step(("1", x, y), way).is_some());
    assert_eq!(Vec::from_iter(passes), [false, false, true, true]);
    assert_eq!(read.counts[0].blocked, 1);
    assert!(read.terrain(("1", 40, 20)).is_wall());
    read.assert_told("(40, 20): a tile for staff only");
}

#[test]
fn a_door_that_blocks_by_side_leaves_the_blocking_to_its_fixture() {
    let mut maps = Maps::grid(&[&[1]]);
    maps.map(1).blocked.extend([((19, 20), 1), ((20, 20), 1), ((19, 21), 4), ((20, 21), 4)]);
    maps.map(1).objects.insert((20, 20), [6, 1]);
    let read = maps.import(Format::Ao20);
    assert!(read.step(("1", 19, 21), Direction::North).is_some());
    assert!(read.step(("1", 20, 20), Direction::South).is_some());
    assert_eq!(read.source.world.definitions.objects[&6].number("abierta"), 1);
}

#[test]
fn triggers_make_water_and_bridges_in_one_fork_only() {
    let mut maps = Maps::grid(&[&[1]]);
    maps.map(1).triggers.extend([((20, 20), 8), ((21, 20), 17)]);
    maps.map(1).layers[0].insert((21, 20), WATER);
    let terrain =
        |format| maps.import(format).source.world.regions[0].terrain[12 * 82 + 10..][..2].to_vec();
    assert_eq!(terrain(Format::Ao20), [Terrain::WATER, Terrain::OPEN]);
    assert_eq!(terrain(Format::Iao), [Terrain::OPEN, Terrain::WATER]);
}

#[test]
fn trailing_bytes_and_records_off_the_map_do_no_harm() {
    for format in [Format::Ao20, Format::Iao, Format::Winter] {
        let mut maps = Maps::grid(&[&[1, 2]]);
        let clean = maps.import(format).source;
        maps.map(1).blocked.insert((0, 101), 15);
        maps.map(1).creatures.insert((-3, 5), 1);
        let (folder, file) = (maps.write(format), "world/Maps/Mapa1.csm");
        folder.write(file, [fs::read(folder.path(file)).unwrap(), vec![0xab; 80_000]].concat());
        let read = folder.import("world");
        assert!(read.source == clean, "{format:?}");
        read.assert_told("map 1: dropped 2 records");
    }
}
