//! Which regions exist, where they lie, and their numbers.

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
}

impl Layout {
    /// Numbers the regions at `cells` in [`Cell::curve_order`].
    pub fn new(geometry: Geometry, cells: impl IntoIterator<Item = Cell>) -> Self {
        let mut cells: Vec<Cell> = cells.into_iter().collect();
        cells.sort_by_key(|cell| cell.curve_order());
        let ids = cells.iter().copied().zip((0..).map(RegionId)).collect();
        Self { geometry, cells, ids }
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
        let centre = self.subregion_cell(subregion);
        (0..9).filter_map(move |i| {
            let (column, row) = (centre.column + i % 3 - 1, centre.row + i / 3 - 1);
            self.subregion_in(Cell { column, row, ..centre })
        })
    }
}
