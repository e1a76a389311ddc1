//! Which regions exist, where they lie, and their numbers.

use std::{array, collections::BTreeMap};

use rustc_hash::FxHashMap;

use crate::{Cell, Geometry, RegionId, SubregionId, Tile};

/// The shape of a world without its contents: all that a gateway needs to know of it.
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
}

impl Layout {
    /// Numbers the regions at `cells` in [`Cell::curve_order`].
    pub fn new(geometry: Geometry, cells: impl IntoIterator<Item = Cell>) -> Self {
        let mut cells: Vec<Cell> = cells.into_iter().collect();
        cells.sort_by_key(|cell| cell.curve_order());
        let ids: FxHashMap<_, _> = cells.iter().copied().zip((0..).map(RegionId)).collect();
        let beside = |cell: &Cell, i: i32| {
            let (column, row) = (cell.column + i % 3 - 1, cell.row + i / 3 - 1);
            ids.get(&Cell { column, row, ..*cell }).copied()
        };
        let around = cells.iter().map(|it| array::from_fn(|i| beside(it, i as i32))).collect();
        Self { geometry, cells, ids, around }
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

    pub fn region_at(&self, tile: Tile) -> Option<RegionId> {
        self.ids.get(&self.geometry.region_cell(tile)).copied()
    }

    pub fn subregion_at(&self, tile: Tile) -> Option<SubregionId> {
        self.subregion_in(self.geometry.subregion_cell(tile))
    }

    /// The subregion in a cell of the grid of subregions.
    pub fn subregion_in(&self, cell: Cell) -> Option<SubregionId> {
        let region =
            self.ids.get(&Cell { column: cell.column >> 2, row: cell.row >> 2, ..cell })?;
        Some(SubregionId(region.0 * 16 + ((cell.row & 3) * 4 + (cell.column & 3)) as u32))
    }

    /// Where a subregion lies in its plane's grid of subregions.
    pub fn subregion_cell(&self, subregion: SubregionId) -> Cell {
        let region = self.cell(subregion.region());
        let within = (subregion.0 % 16) as i32;
        Cell { column: region.column * 4 + within % 4, row: region.row * 4 + within / 4, ..region }
    }

    /// A subregion and those of the eight round it that exist.
    pub fn view(&self, subregion: SubregionId) -> impl Iterator<Item = SubregionId> + '_ {
        let around = &self.around[subregion.region().0 as usize];
        (0..9).filter_map(move |i| {
            // Counted from the corner of the nine regions.
            let (column, row) = (3 + subregion.0 % 4 + i % 3, 3 + subregion.0 % 16 / 4 + i / 3);
            let region = around[(row / 4 * 3 + column / 4) as usize]?;
            Some(SubregionId(region.0 * 16 + row % 4 * 4 + column % 4))
        })
    }

    /// The regions that share a side with this one.
    pub fn neighbours(&self, region: RegionId) -> impl Iterator<Item = RegionId> + '_ {
        self.around[region.0 as usize].iter().skip(1).step_by(2).flatten().copied()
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
}
