//! The faults that `check` finds.

use pampa_maps::check;

use crate::fixtures::argentum::{Format, Maps, WATER};

fn faults(maps: &Maps) -> Vec<String> {
    check(&maps.import(Format::Map16).source.world).iter().map(ToString::to_string).collect()
}

#[test]
fn a_lake_that_ends_at_a_seam_is_listed_but_not_a_coast_that_touches_it() {
    let mut maps = Maps::grid(&[&[1, 2]]);
    assert_eq!(faults(&maps), [""; 0]);
    maps.map(2).layers[0].extend((30..50).flat_map(|y| (10..20).map(move |x| ((x, y), WATER))));
    assert_eq!(
        faults(&maps),
        ["map 1 (91, 30): for 20 tiles of its east edge, land meets water in map 2"]
    );
    maps.map(2).layers[0].extend([29, 50].map(|y| ((11, y), WATER)));
    assert_eq!(faults(&maps), [""; 0]);
}

#[test]
fn an_area_is_unreachable_until_a_door_or_a_teleport_leads_there() {
    let mut maps = Maps::grid(&[&[1, 0, 2, 3]]);
    let wall = (20..=26).flat_map(|i| [(i, 20), (i, 26), (20, i), (26, i)]);
    maps.map(1).blocked.extend(wall.map(|at| (at, 15)));
    let expected = [
        "map 1 (21, 21): 25 tiles cannot be reached from the start",
        "map 2 (10, 8): 14104 tiles cannot be reached from the start, in maps 2, 3",
    ];
    assert_eq!(faults(&maps), expected);
    maps.map(1).objects.insert((23, 26), [6, 1]);
    maps.map(1).exits.insert((22, 22), [3, 50, 50]);
    assert_eq!(faults(&maps), [""; 0]);
}
