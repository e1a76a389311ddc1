//! Which regions exist, where they lie, and their numbers.

use std::array;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Geometry, RegionId, SubregionId, Tile};

/// A place in a plane's grid of regions, or in its grid of subregions.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Cell {
    pub plane: u32,
    pub column: i32,
    pub row: i32,
}

impl Cell {
    /// Whether `other` is this cell or one of the eight round it.
    pub fn touches(self, other: Cell) -> bool {
        self.plane == other.plane
            && self.column.abs_diff(other.column) <= 1
            && self.row.abs_diff(other.row) <= 1
    }

    /// Sorts regions plane by plane along a Hilbert curve, so that a run of them is compact.
    pub fn curve_order(self) -> (u32, u64) {
        (self.plane, fast_hilbert::xy2h(self.column as u32, self.row as u32, 16))
    }
}

/// The shape of a world without its contents: all that a gateway needs to know of it.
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
