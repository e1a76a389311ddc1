//! Fits a world's next version onto the running one, so that all that stays keeps its place and its numbers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{Cell, Layout, Source, SourceMap, Teleport, Tile, World};

/// Where the tile 0, 0 of each of the next version's planes goes.
type Origins = BTreeMap<u32, Tile>;

impl Source {
    /// The same world on the regions of `layout`, which has `maps`, and on more if it needs them.
    /// A region that it does not need stays, as walls.
    ///
    /// `None` if a map has moved among the others, or if there is no [room](Layout::grown).
    pub fn fitted(&self, layout: &Layout, maps: &[SourceMap]) -> Option<Source> {
        let (next, geometry) = (&self.world, self.world.geometry());
        let origins = origins(next, maps).filter(|_| geometry == layout.geometry())?;
        let moved = |tile: Tile| origins[&tile.plane].offset(tile.x, tile.y);
        let corners =
            Vec::from_iter(next.layout.cells().iter().map(|&it| moved(geometry.origin(it))));
        let cells = Vec::<Cell>::from_iter(corners.iter().map(|&it| geometry.region_cell(it)));
        if !cells.iter().map(|&it| geometry.origin(it)).eq(corners.iter().copied()) {
            return None;
        }

        let mut fitted = self.clone();
        let world = &mut fitted.world;
        let places = (world.maps.iter_mut().map(|it| &mut it.area.corner))
            .chain(world.zones.iter_mut().map(|it| &mut it.area.corner))
            .chain(world.cities.iter_mut().map(|it| &mut it.tile))
            .chain(fitted.placements.iter_mut().map(|it| &mut it.tile))
            .chain([&mut world.start]);
        places.for_each(|tile| *tile = moved(*tile));
        world.teleports = HashMap::from_iter(next.teleports.iter().map(|(from, &to)| {
            let (tile, direction) = from.parts();
            (Teleport::from_parts(moved(tile), direction), moved(to))
        }));

        let mut void = Source::new(World::walled_on("", layout.grown(cells)?, Vec::new()));
        let regions = world.regions.drain(..).zip(fitted.art.drain(..));
        for (corner, (region, art)) in corners.into_iter().zip(regions) {
            let (index, _) = void.world.locate(corner)?;
            (void.world.regions[index], void.art[index]) = (region, art);
        }
        (world.layout, world.regions, fitted.art) =
            (void.world.layout, void.world.regions, void.art);
        Some(fitted)
    }
}

/// A plane goes where its maps were. One with only new maps keeps its number, if that is free.
fn origins(next: &World, before: &[SourceMap]) -> Option<Origins> {
    let before = HashMap::<_, _>::from_iter(before.iter().map(|it| (it.key.to_lowercase(), it)));
    let mut origins = Origins::new();
    for map in &next.maps {
        let Some(old) = before.get(&map.key.to_lowercase()) else { continue };
        let now = map.tile(0, 0);
        let origin = old.tile(0, 0).offset(-now.x, -now.y);
        if *origins.entry(now.plane).or_insert(origin) != origin {
            return None;
        }
    }
    let mut taken = BTreeSet::from_iter(origins.values().map(|it| it.plane));
    if taken.len() < origins.len() {
        return None;
    }
    // Or those who are in a map that goes, or in a copy of it, would be in a new one.
    taken.extend(before.values().map(|it| it.area.corner.plane).filter(|&plane| plane > 0));
    for plane in next.layout.planes().into_keys() {
        origins.entry(plane).or_insert_with(|| {
            let free = [plane].into_iter().chain(0..).find(|&it| taken.insert(it));
            Tile::new(free.expect("some number is free"), 0, 0)
        });
    }
    Some(origins)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Area, Definition, Geometry, Outline, Terrain};

    /// Each map fills a region, and its first tile leads to the first map.
    fn source(maps: &[(&str, u32, i32)]) -> Source {
        let geometry = Geometry::default();
        let map = |&(key, plane, column): &(&str, u32, i32)| {
            let area = Area::of_region(geometry, Cell { plane, column, row: 0 });
            SourceMap { key: key.into(), area, first: [0, 0], properties: Definition::default() }
        };
        let mut source = Source::new(World::walled("a", geometry, maps.iter().map(map).collect()));
        source.world.start = source.world.maps[0].tile(1, 1);
        for map in source.world.maps.clone() {
            source.world.set_terrain(map.tile(map.key.len() as i32, 0), Terrain::OPEN);
            source.world.teleports.insert(Teleport::Onto(map.tile(0, 0)), source.world.start);
            source.add_creature(map.tile(2, 2), 1);
        }
        source
    }

    fn fit(next: &Source, old: &Source) -> Option<Source> {
        next.fitted(&old.world.layout, &old.world.maps)
    }

    #[test]
    fn what_stays_keeps_its_place_while_maps_come_and_go() {
        let old = source(&[("town", 0, 1), ("w", 0, 0), ("crypt", 1, 0)]);
        let next = source(&[("town", 0, 0), ("ea", 0, 1), ("cav", 1, 0), ("crypt", 2, 0)]);
        let fitted = fit(&next, &old).unwrap();
        let world = &fitted.world;
        assert!(old.world.can_become(world) && !old.world.can_become(&next.world));
        assert_eq!(world.start, old.world.start);
        for (map, placed) in world.maps.iter().zip(&fitted.placements) {
            assert_eq!(placed.tile, map.tile(2, 2));
            assert_eq!(world.map_at(placed.tile), Some(map));
            assert_eq!(world.terrain(map.tile(map.key.len() as i32, 0)), Terrain::OPEN);
            assert_eq!(world.teleports[&Teleport::Onto(map.tile(0, 0))], world.start);
        }
        assert!(world.terrain(Tile::new(0, 1, 0)).is_wall(), "the west is gone");
        let stored: Outline = serde_json::from_str(&fitted.pack().outline).unwrap();
        assert_eq!(stored.layout(), *world.layout);

        let back = fit(&old, &fitted).unwrap();
        assert_eq!(
            [&back.world.layout, &fit(&next, &back).unwrap().world.layout],
            [&world.layout; 2]
        );
        assert_eq!(fit(&old, &old), Some(old));
    }

    #[test]
    fn a_new_map_does_not_take_the_plane_of_one_that_goes() {
        let old = source(&[("town", 0, 0), ("crypt", 1, 0)]);
        let fitted = fit(&source(&[("town", 0, 0), ("cave", 1, 0)]), &old).unwrap();
        assert_eq!(fitted.world.maps[1].area.corner.plane, 2);
    }

    #[test]
    fn maps_cannot_move_among_each_other_or_go_west_of_all() {
        let old = source(&[("a", 0, 0), ("b", 0, 1), ("c", 1, 0)]);
        for next in [
            [("a", 0, 0), ("b", 0, 2), ("c", 1, 0)],
            [("a", 0, 0), ("b", 1, 0), ("c", 2, 0)],
            [("a", 0, 0), ("b", 0, 1), ("c", 0, 2)],
            [("a", 0, 1), ("b", 0, 2), ("d", 0, 0)],
        ] {
            assert_eq!(fit(&source(&next), &old), None, "{next:?}");
        }
    }
}
