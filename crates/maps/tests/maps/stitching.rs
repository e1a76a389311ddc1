//! Joining Argentum maps by their exits.

use pampa_maps::Import;
use pampa_world::Direction::{East, North, South, West};

use crate::fixtures::{
    Questions,
    argentum::{Format, Maps, WATER},
    assert_has,
};

/// Each map's plane, column and row, in the order of their numbers.
fn cells(read: &Import) -> Vec<(u32, i32, i32)> {
    let world = &read.source.world;
    let cells = world.maps.iter().map(|map| world.geometry().region_cell(map.area.corner));
    cells.map(|cell| (cell.plane, cell.column, cell.row)).collect()
}

#[test]
fn joined_maps_are_walked_across_with_no_teleport() {
    let mut maps = Maps::grid(&[&[2, 1, 0, 5, 6], &[0, 3, 0, 0, 0], &[0; 5], &[4]]);
    maps.map(2).exits.insert((90, 30), [1, 10, 31]);
    let read = maps.import(Format::Map16);
    assert_eq!(cells(&read), [(0, 1, 0), (0, 0, 0), (0, 1, 1), (2, 0, 0), (1, 0, 0), (1, 1, 0)]);
    assert_eq!(read.step(("2", 91, 30), East), Some(("walk", ("1", 10, 30))));
    assert_eq!(read.step(("3", 40, 8), North), Some(("walk", ("1", 40, 93))));
    assert_eq!(read.step(("2", 40, 93), South), None);
    assert!(read.source.world.teleports.is_empty());
    read.assert_told("map 2 (90, 30): an exit to map 1 lands out of line");
    assert_eq!(read.source.world.place("1", 9, 30), None);
}

#[test]
fn the_region_is_learnt_from_the_exits() {
    let size = |frame, rows: &[&[i16]]| {
        Maps::framed(frame, rows).import(Format::Map32).source.world.geometry().region_size()
    };
    assert_eq!(size([(12, 16), (79, 85)], &[&[1, 2], &[3, 4]]), [68, 70]);
    assert_eq!(size([(14, 11), (87, 90)], &[&[1, 2]]), [74, 80]);
    assert_eq!(size([(14, 11), (87, 90)], &[&[1]]), [82, 86]);
}

#[test]
fn a_closed_square_wins_a_cell_from_a_stray_seam() {
    let mut maps = Maps::grid(&[&[10, 1, 0], &[11, 3, 4], &[0, 5, 6]]);
    maps.join(1, East, 2);
    maps.join(7, South, 4);
    maps.join(7, East, 8);
    maps.join(4, East, 9);
    maps.join(8, South, 9);
    let read = maps.import(Format::Map16);
    assert_eq!((cells(&read)[6], cells(&read)[1]), ((0, 2, 0), (1, 0, 0)));
    assert_eq!(read.step(("1", 91, 30), East), Some(("teleport", ("2", 10, 30))));
    assert_eq!(read.step(("7", 10, 30), West), None);
    read.assert_told("its east side leads to map 2, whose cell another map has");
}

#[test]
fn neighbours_with_no_exit_are_walled_and_with_one_are_open() {
    let mut maps = Maps::grid(&[&[1, 2], &[3, 4]]);
    maps.map(3).exits.retain(|_, exit| exit[0] != 4);
    let one_way = maps.import(Format::Map16);
    assert_eq!(one_way.step(("3", 91, 30), East), Some(("walk", ("4", 10, 30))));

    maps.map(4).exits.retain(|_, exit| exit[0] != 3);
    let none = maps.import(Format::Map16);
    assert_eq!((none.step(("3", 91, 30), East), none.step(("4", 10, 30), West)), (None, None));
    assert!(none.step(("4", 10, 30), South).is_some() && none.step(("4", 11, 30), West).is_some());
    none.assert_told("no exit makes the seam with map 4 east of map 3");
}

#[test]
fn corner_exits_make_no_seam_and_no_teleport() {
    let mut maps = Maps::grid(&[&[1, 2], &[0, 0], &[3]]);
    maps.map(1).exits.insert((9, 7), [3, 91, 7]);
    maps.map(3).exits.insert((92, 7), [1, 10, 7]);
    let read = maps.import(Format::Winter);
    assert_eq!(cells(&read)[2], (1, 0, 0));
    assert!(read.source.world.teleports.is_empty());
}

#[test]
fn a_world_that_wraps_is_cut_where_it_crosses_least_land() {
    let mut maps = Maps::grid(&[&[1, 2, 3, 4], &[5, 6, 7, 8]]);
    maps.join(4, East, 1);
    maps.join(8, East, 5);
    for number in [3, 7] {
        maps.map(number).layers[0].extend((8..=80).map(|y| ((10, y), WATER)));
    }
    let read = maps.import(Format::Ao20);
    let row = |row| [2, 3, 0, 1].map(|column| (0, column, row));
    assert_eq!(cells(&read), [row(0), row(1)].concat());
    assert_eq!(read.step(("4", 91, 30), East), Some(("walk", ("1", 10, 30))));
    assert_eq!(read.step(("6", 91, 30), East), Some(("teleport", ("7", 10, 30))));
    assert_eq!(read.step(("3", 10, 90), West), Some(("teleport", ("2", 91, 90))));

    let mut even = Maps::grid(&[&[3, 2, 1, 4]]);
    even.join(4, East, 3);
    assert_eq!(cells(&even.import(Format::Map16)), [0, 3, 2, 1].map(|column| (0, column, 0)));
}

#[test]
fn overrides_force_and_forbid_seams() {
    let folder = Maps::grid(&[&[1, 2, 0, 3]]).write(Format::Map16);
    let with = |text: &str| folder.write("world/Overrides.toml", text);
    let read =
        with("[[force]]\nnorth = 1\nsouth = 3\n[[forbid]]\nwest = 1\neast = 2").import("world");
    assert_eq!(cells(&read), [(0, 0, 0), (1, 0, 0), (0, 0, 1)]);
    assert_eq!(read.step(("1", 40, 93), South), Some(("walk", ("3", 40, 8))));
    assert_eq!(read.step(("1", 91, 30), East), Some(("teleport", ("2", 10, 30))));

    for (text, cause) in [
        ("[[force]]\nwest = 1\neast = 9", "there is no map 9"),
        ("[[force]]\nwest = 1\nsouth = 2", "west and east, or north and south"),
        ("[[force]]\nwest = 1\neast = 2\n[[force]]\nwest = 1\neast = 3", "cannot be forced"),
        (
            "[[force]]\nwest = 1\neast = 2\n[[forbid]]\nwest = 1\neast = 2",
            "both forced and forbidden",
        ),
        ("[[forced]]\nwest = 1\neast = 2", "unknown field `forced`"),
    ] {
        assert_has(&with(text).refusal("world"), &["Overrides.toml", cause]);
    }
}
