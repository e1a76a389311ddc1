//! The generated world.

use std::collections::BTreeSet;

use pampa_maps::{check, generate, render};
use pampa_world::{Feature, Ground, Kind, Terrain, Tile, Topic};

use crate::fixtures::Folder;

#[test]
fn a_seed_fixes_the_world() {
    let version = |seed| generate(seed, 2, 2).pack().version;
    assert_eq!(version(5), version(5));
    assert_ne!(version(5), version(6));
}

#[test]
fn everything_can_be_reached_and_every_body_has_a_tile_that_suits_it() {
    for (seed, columns, rows) in [(1, 6, 6), (2, 1, 1), (3, 1, 9), (4, 3, 2), (u64::MAX, 9, 7)] {
        let source = generate(seed, columns, rows);
        let world = &source.world;
        assert_eq!(world.regions.len() as u32, columns * rows + 5);
        assert!(world.terrain(world.start).has(Terrain::SAFE) && world.is_standable(world.start));
        assert!(world.teleports.values().all(|&to| world.is_standable(to)));
        assert!(check(world).iter().all(|finding| finding.topic != Topic::Unreachable), "{seed}");
        let mut bodies = BTreeSet::new();
        for placed in &source.placements {
            assert!(world.is_standable(placed.tile), "{placed:?}");
            assert!(placed.kind == Kind::Item || bodies.insert(placed.tile), "{placed:?}");
            if placed.kind == Kind::Creature {
                assert!(
                    world.definitions.creatures[&placed.definition]
                        .lives_on(world.terrain(placed.tile))
                );
            }
        }
    }
}

#[test]
fn the_default_world_has_every_kind_of_country_and_nothing_to_mend() {
    let source = generate(1, 6, 6);
    let tiles = source.world.maps.iter().flat_map(|map| map.area.tiles());
    let (grounds, features): (BTreeSet<_>, BTreeSet<_>) =
        tiles.map(|tile| source.look(tile)).unzip();
    assert!((1..).map_while(|n| Ground::try_from(n).ok()).all(|ground| grounds.contains(&ground)));
    assert!(
        (0..).map_while(|n| Feature::try_from(n).ok()).all(|feature| features.contains(&feature))
    );
    assert_eq!(check(&source.world), []);
}

#[test]
fn a_render_shows_both_grids() {
    let (source, folder) = (generate(1, 6, 6), Folder::new());
    render(&source, 0, 2, &folder.path("world.png")).unwrap();
    let image = image::open(folder.path("world.png")).unwrap().into_rgb8();
    assert_eq!(image.dimensions(), (6 * 82 * 2, 6 * 86 * 2));
    assert!([82, 21, 22].iter().all(|&x| source.world.terrain(Tile::new(0, x, 0)).is_water()));
    let [region, subregion, sea] = [82, 21, 22].map(|x| image.get_pixel(2 * x, 1).0[0]);
    assert!(region > subregion && subregion > sea, "{region} {subregion} {sea}");
    assert!(render(&source, 9, 2, &folder.path("none.png")).is_err());
}
