//! Which regions exist, where they lie, and their numbers.

use std::{array, collections::BTreeMap};

use rustc_hash::FxHashMap;

use crate::{
    Cell, Geometry, RegionId, SubregionId, Tile, hash_name,
    ids::ACTORS,
    tile::{ACTORS_PLANE, FIRST_INSTANCE},
};

/// A world can grow to twice the regions and planes that it was founded with, or to these.
const REGION_ROOM: u32 = 1024;
const PLANE_ROOM: u32 = 64;

/// The shape of a world without its contents: all that a gateway needs to know of it.
///
/// Instances and actors have no regions of their own. Each has an **anchor**, a region whose owner
/// runs it. An instance's plane number holds its anchor and its source, so no table is needed to find them.
///
/// It can [grow](Self::grown), and no number of a region, an instance or an actor's anchor changes by that.
///
/// ```
/// # use pampa_world::{Geometry, Tile, World};
/// let layout = World::flat(Geometry::default(), 2, 1).layout;
/// let subregion = layout.subregion_at(Tile::new(0, 81, 40)).unwrap();
/// assert_eq!(layout.view(subregion).count(), 9); // Three are in the next region.
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    geometry: Geometry,
    cells: Vec<Cell>,
    ids: FxHashMap<Cell, RegionId>,
    /// By region id: the three by three regions with that one in the middle, row by row.
    around: Vec<[Option<RegionId>; 9]>,
    by_plane: BTreeMap<u32, Vec<RegionId>>,
    /// How many regions it had before it first grew.
    founding: u32,
    /// The ids of regions and the numbers of planes stay below these.
    region_room: u32,
    plane_room: u32,
}

/// What an instance's plane number holds.
struct InstanceKey {
    serial: u32,
    anchor: RegionId,
    source: u32,
}

impl Layout {
    /// Numbers the regions at `cells` in [`Cell::curve_order`].
    pub fn new(geometry: Geometry, cells: impl IntoIterator<Item = Cell>) -> Self {
        let mut cells: Vec<Cell> = cells.into_iter().collect();
        cells.sort_by_key(|cell| cell.curve_order());
        Self::numbered(geometry, cells.len() as u32, cells)
    }

    /// `cells` are in the order of their ids.
    pub(crate) fn numbered(geometry: Geometry, founding: u32, cells: Vec<Cell>) -> Self {
        let ids: FxHashMap<_, _> = cells.iter().copied().zip((0..).map(RegionId)).collect();
        let beside = |cell: &Cell, i: i32| {
            let (column, row) = (cell.column + i % 3 - 1, cell.row + i / 3 - 1);
            ids.get(&Cell { column, row, ..*cell }).copied()
        };
        let around = cells.iter().map(|it| array::from_fn(|i| beside(it, i as i32))).collect();
        let mut by_plane = BTreeMap::<_, Vec<_>>::new();
        cells.iter().for_each(|cell| by_plane.entry(cell.plane).or_default().push(ids[cell]));
        let planes =
            cells.iter().take(founding as usize).map(|it| it.plane.saturating_add(1)).max();
        let region_room = REGION_ROOM.max(founding.saturating_mul(2));
        let plane_room = PLANE_ROOM.max(planes.unwrap_or(0).saturating_mul(2));
        Self { geometry, cells, ids, around, by_plane, founding, region_room, plane_room }
    }

    /// With those of `cells` that it lacks as its last regions. `None` if it has no room for them.
    pub fn grown(&self, cells: impl IntoIterator<Item = Cell>) -> Option<Self> {
        let mut new = Vec::from_iter(cells.into_iter().filter(|it| !self.ids.contains_key(it)));
        new.sort_by_key(|cell| cell.curve_order());
        let fits = self.cells.len() + new.len() <= self.region_room as usize
            && new.iter().all(|it| it.plane < self.plane_room && it.column >= 0 && it.row >= 0);
        fits.then(|| Self::numbered(self.geometry, self.founding, [&self.cells[..], &new].concat()))
    }

    /// Whether it is `earlier`, or has grown from that.
    pub fn extends(&self, earlier: &Self) -> bool {
        (self.geometry, self.founding) == (earlier.geometry, earlier.founding)
            && self.cells.starts_with(&earlier.cells)
    }

    /// How many regions it had before it first grew.
    pub fn founding(&self) -> u32 {
        self.founding
    }

    /// In the order of the regions' ids.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub fn regions(&self) -> impl ExactSizeIterator<Item = RegionId> + use<> {
        (0..self.cells.len() as u32).map(RegionId)
    }

    /// Panics if the world has no such region.
    pub fn cell(&self, region: RegionId) -> Cell {
        self.cells[region.0 as usize]
    }

    /// How many columns and rows of regions each plane spans.
    pub fn planes(&self) -> BTreeMap<u32, [i32; 2]> {
        let mut planes = BTreeMap::<_, [i32; 2]>::new();
        for cell in &self.cells {
            let size = planes.entry(cell.plane).or_default();
            *size = [size[0].max(cell.column + 1), size[1].max(cell.row + 1)];
        }
        planes
    }

    /// The region whose owner has the tile. In an instance that is the anchor.
    pub fn region_at(&self, tile: Tile) -> Option<RegionId> {
        match tile.plane {
            ..FIRST_INSTANCE => self.ids.get(&self.geometry.region_cell(tile)).copied(),
            _ => self.subregion_at(tile).map(SubregionId::region),
        }
    }

    pub fn subregion_at(&self, tile: Tile) -> Option<SubregionId> {
        if tile.plane == ACTORS_PLANE {
            let anchor = self.regions().nth(usize::try_from(tile.x).ok()?)?;
            return Some(SubregionId(ACTORS << 32 | (u64::from(anchor.0) * 16)));
        }
        self.subregion_in(self.geometry.subregion_cell(tile))
    }

    /// The subregion in a cell of the grid of subregions.
    pub fn subregion_in(&self, cell: Cell) -> Option<SubregionId> {
        let copy = self.copy(cell.plane);
        if copy.as_ref().is_some_and(|it| it.anchor.0 as usize >= self.cells.len()) {
            return None;
        }
        let plane = copy.as_ref().map_or(cell.plane, |copy| copy.source);
        let region =
            *self.ids.get(&Cell { plane, column: cell.column >> 2, row: cell.row >> 2 })?;
        Some(self.subregion(copy.as_ref(), region, ((cell.row & 3) * 4 + (cell.column & 3)) as u32))
    }

    /// Whether it has the region that a subregion is in, or is a copy of. A later release may have more.
    pub fn knows(&self, subregion: SubregionId) -> bool {
        let source = self.copied(subregion).map_or(subregion.region(), |(_, source)| source);
        (source.0 as usize) < self.cells.len()
    }

    /// Where a subregion lies in its plane's grid of subregions.
    pub fn subregion_cell(&self, subregion: SubregionId) -> Cell {
        if subregion.is_of_actors() {
            return Cell { plane: ACTORS_PLANE, ..Cell::default() };
        }
        let (copy, region) = self.parts(subregion);
        let (region, within) = (self.cell(region), (subregion.0 % 16) as i32);
        let plane = copy.map_or(region.plane, |copy| self.plane(&copy));
        Cell { plane, column: region.column * 4 + within % 4, row: region.row * 4 + within / 4 }
    }

    /// A subregion and those of the eight round it that exist. An actor sees none.
    pub fn view(&self, subregion: SubregionId) -> impl Iterator<Item = SubregionId> + '_ {
        let ((copy, region), within) = (self.parts(subregion), subregion.0 as u32 % 16);
        let around = &self.around[region.0 as usize];
        (0..if subregion.is_of_actors() { 0 } else { 9 }).filter_map(move |i| {
            // Counted from the corner of the nine regions.
            let (column, row) = (3 + within % 4 + i % 3, 3 + within / 4 + i / 3);
            let region = around[(row / 4 * 3 + column / 4) as usize]?;
            Some(self.subregion(copy.as_ref(), region, row % 4 * 4 + column % 4))
        })
    }

    /// The regions that share a side with this one.
    pub fn neighbours(&self, region: RegionId) -> impl Iterator<Item = RegionId> + '_ {
        self.around[region.0 as usize].iter().skip(1).step_by(2).flatten().copied()
    }
}

/// Instances and actors.
impl Layout {
    /// The plane number for an instance of `source`. `serial` tells it from others, and wraps round.
    ///
    /// `None` if there is no such source, or the world is so large that no numbers are left.
    pub fn instance_plane(&self, source: u32, anchor: RegionId, serial: u32) -> Option<u32> {
        let kinds = self.region_room.checked_mul(self.plane_room)?;
        let serial = serial.checked_rem((ACTORS_PLANE - FIRST_INSTANCE) / kinds)?;
        self.regions_on(source).next().map(|_| self.plane(&InstanceKey { serial, anchor, source }))
    }

    /// The plane that an instance is a copy of. Any other plane is its own source.
    pub fn source_plane(&self, plane: u32) -> u32 {
        self.copy(plane).map_or(plane, |copy| copy.source)
    }

    /// The tile of the static world that this one is a copy of, or else itself.
    pub fn source_tile(&self, tile: Tile) -> Tile {
        Tile { plane: self.source_plane(tile.plane), ..tile }
    }

    /// Every subregion of a plane, which may be an instance.
    pub fn subregions_on(&self, plane: u32) -> impl Iterator<Item = SubregionId> + '_ {
        let regions = self.regions_on(self.source_plane(plane));
        regions.flat_map(move |region| {
            (0..16).map(move |within| self.subregion(self.copy(plane).as_ref(), region, within))
        })
    }

    /// Where the row of the actor with this name is.
    pub fn actor_tile(&self, name: &str) -> Tile {
        Tile::new(ACTORS_PLANE, (hash_name(name) % u64::from(self.founding)) as i32, 0)
    }

    fn regions_on(&self, plane: u32) -> impl Iterator<Item = RegionId> + '_ {
        self.by_plane.get(&plane).into_iter().flatten().copied()
    }

    fn copy(&self, plane: u32) -> Option<InstanceKey> {
        let number = plane.checked_sub(FIRST_INSTANCE).filter(|_| plane != ACTORS_PLANE)?;
        let (rest, regions) = (number / self.plane_room, self.region_room);
        let source = number % self.plane_room;
        Some(InstanceKey { serial: rest / regions, anchor: RegionId(rest % regions), source })
    }

    fn plane(&self, copy: &InstanceKey) -> u32 {
        let rest = u64::from(copy.serial) * u64::from(self.region_room) + u64::from(copy.anchor.0);
        (u64::from(FIRST_INSTANCE + copy.source) + rest * u64::from(self.plane_room)) as u32
    }

    fn subregion(&self, copy: Option<&InstanceKey>, source: RegionId, within: u32) -> SubregionId {
        let Some(copy) = copy else { return SubregionId((source.0 * 16 + within).into()) };
        let rest = u64::from(copy.serial) * u64::from(self.region_room) + u64::from(source.0);
        SubregionId((ACTORS + 1 + rest) << 32 | u64::from(copy.anchor.0 * 16 + within))
    }

    /// The reverse of [`subregion`](Self::subregion).
    fn parts(&self, subregion: SubregionId) -> (Option<InstanceKey>, RegionId) {
        let anchor = subregion.region();
        let Some((serial, source)) = self.copied(subregion) else { return (None, anchor) };
        (Some(InstanceKey { serial, anchor, source: self.cell(source).plane }), source)
    }

    /// The serial of the instance that a subregion is in, and the region that it copies.
    fn copied(&self, subregion: SubregionId) -> Option<(u32, RegionId)> {
        let rest = (subregion.0 >> 32).checked_sub(ACTORS + 1)? as u32;
        Some((rest / self.region_room, RegionId(rest % self.region_room)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_holds_the_subregions_that_touch_its_centre_across_holes_and_no_other_plane() {
        let cell = |i| Cell { plane: i as u32 / 12, column: i % 4, row: i % 12 / 4 };
        let layout = Layout::new(Geometry::default(), (0..16).filter(|i| i % 5 != 0).map(cell));
        let all = || layout.regions().flat_map(RegionId::subregions);
        for centre in all() {
            let touches =
                |&it: &_| layout.subregion_cell(centre).touches(layout.subregion_cell(it));
            let mut view = Vec::from_iter(layout.view(centre));
            view.sort();
            assert_eq!(view, Vec::from_iter(all().filter(touches)));
        }
    }

    #[test]
    fn an_instance_has_the_shape_of_its_source_and_subregions_of_its_own() {
        let cell = |i| Cell { plane: i as u32 / 4, column: i % 2, row: i % 4 / 2 };
        let layout = Layout::new(Geometry::default(), (0..7).map(cell));
        let mut all = Vec::from_iter(layout.regions().flat_map(RegionId::subregions));
        for (source, anchor, serial) in [(0, 0, 0), (1, 0, 0), (1, 6, 0), (1, 6, u32::MAX)] {
            let plane = layout.instance_plane(source, RegionId(anchor), serial).unwrap();
            assert_eq!(layout.source_plane(plane), source);
            for (copy, original) in layout.subregions_on(plane).zip(layout.subregions_on(source)) {
                let cell = Cell { plane, ..layout.subregion_cell(original) };
                assert_eq!((layout.subregion_cell(copy), copy.region().0), (cell, anchor));
                assert_eq!(layout.subregion_in(cell), Some(copy));
                let moved = |it| layout.subregion_in(Cell { plane, ..layout.subregion_cell(it) });
                assert!(layout.view(copy).map(Some).eq(layout.view(original).map(moved)));
                assert!(!all.contains(&copy));
                all.push(copy);
            }
        }
        assert_eq!(all.len(), 16 * (7 + 4 + 3 * 3));
        assert_eq!(layout.instance_plane(2, RegionId(0), 0), None);
    }

    #[test]
    fn growing_changes_no_number() {
        let cell = |plane, column| Cell { plane, column, row: 0 };
        let old = Layout::new(Geometry::default(), [cell(0, 1), cell(0, 2), cell(1, 0)]);
        let new = old.grown([cell(2, 0), cell(0, 0), cell(0, 1), cell(1, 1)]).unwrap();
        assert!(new.extends(&old) && !old.extends(&new));
        let plane = old.instance_plane(1, RegionId(1), 9).unwrap();
        let actors = ["a", "b", "c", "d"].map(|name| [&old, &new].map(|it| it.actor_tile(name)));
        assert!(actors.iter().all(|[before, after]| before == after));
        for tile in [Tile::new(0, 90, 5), Tile::new(1, 5, 5), Tile::new(plane, 5, 5), actors[0][0]]
        {
            assert_eq!(Some(old.subregion_at(tile).unwrap()), new.subregion_at(tile));
        }
        assert_eq!([&old, &new].map(|it| it.subregions_on(plane).count()), [16, 32]);
        assert_eq!(new.subregions_on(plane).filter(|&it| old.knows(it)).count(), 16);
        for (source, anchor) in [(2, 0), (1, 5)] {
            let tile = Tile::new(new.instance_plane(source, RegionId(anchor), 0).unwrap(), 5, 5);
            assert_eq!([&old, &new].map(|it| it.region_at(tile)), [None, Some(RegionId(anchor))]);
        }
        assert_eq!([old.grown([cell(0, -1)]), old.grown([cell(PLANE_ROOM, 0)])], [None, None]);
    }
}
