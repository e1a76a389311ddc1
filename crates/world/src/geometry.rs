//! The sizes of regions, subregions and the window, and what follows from them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Tile;

/// Tiles by which a subregion must exceed half the window, for lag and for large sprites.
const MARGIN: u32 = 4;
const LARGEST_SIDE: u32 = 1024;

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

/// How a world is cut. All sizes are in tiles.
///
/// ```
/// # use pampa_world::{Geometry, Tile};
/// let geometry = Geometry::new([74, 80], [17, 13]).unwrap();
/// assert_eq!(geometry.region_cell(Tile::new(0, 74, 0)).column, 1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Geometry {
    region: [u32; 2],
    window: [u32; 2],
}

/// Why sizes do not make a [`Geometry`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GeometryError {
    /// A player could see past the edge of the view.
    #[error(
        "a region side of {region} tiles gives subregions of {}, but a window side of {window} \
         needs at least {}", region / 4, window / 2 + MARGIN
    )]
    SubregionTooSmall { region: u32, window: u32 },
    /// A region would not fit in one file or one snapshot of sensible size.
    #[error("a region side of {0} tiles is over the limit of {LARGEST_SIDE}")]
    RegionTooLarge(u32),
}

impl Default for Geometry {
    fn default() -> Self {
        Self { region: [82, 86], window: [17, 13] }
    }
}

impl Geometry {
    /// Both sizes are width, then height.
    pub fn new(region: [u32; 2], window: [u32; 2]) -> Result<Self, GeometryError> {
        for (region, window) in region.into_iter().zip(window) {
            if region > LARGEST_SIDE {
                return Err(GeometryError::RegionTooLarge(region));
            }
            if region / 4 < window / 2 + MARGIN {
                return Err(GeometryError::SubregionTooSmall { region, window });
            }
        }
        Ok(Self { region, window })
    }

    pub fn region_size(self) -> [u32; 2] {
        self.region
    }

    pub fn window_size(self) -> [u32; 2] {
        self.window
    }

    pub fn tiles_in_region(self) -> usize {
        (self.region[0] * self.region[1]) as usize
    }

    /// The cell of the plane's grid of regions that holds `tile`.
    pub fn region_cell(self, tile: Tile) -> Cell {
        let [width, height] = self.sides();
        Cell { plane: tile.plane, column: tile.x.div_euclid(width), row: tile.y.div_euclid(height) }
    }

    /// The cell of the plane's grid of subregions that holds `tile`.
    pub fn subregion_cell(self, tile: Tile) -> Cell {
        let [width, height] = self.sides();
        let cut = |at: i32, side: i32| at.div_euclid(side) * 4 + 4 * at.rem_euclid(side) / side;
        Cell { plane: tile.plane, column: cut(tile.x, width), row: cut(tile.y, height) }
    }

    /// The x and the y of the tiles in the view round a cell of the grid of subregions.
    pub fn view_bounds(self, centre: Cell) -> [Range<i64>; 2] {
        let [width, height] = self.sides();
        [(centre.column, width), (centre.row, height)].map(|(at, side)| {
            let first_of =
                |offset: i64| ((i64::from(at) + offset) * i64::from(side) + 3).div_euclid(4);
            first_of(-1)..first_of(2)
        })
    }

    /// The top left tile of a cell of the grid of regions.
    pub fn origin(self, region: Cell) -> Tile {
        let [width, height] = self.sides();
        Tile::new(region.plane, region.column * width, region.row * height)
    }

    /// Where `tile` comes among its region's tiles, counted row by row.
    pub fn index_in_region(self, tile: Tile) -> usize {
        let [width, height] = self.sides();
        (tile.y.rem_euclid(height) * width + tile.x.rem_euclid(width)) as usize
    }

    /// The tiles of a cell of the grid of regions, row by row.
    pub fn tiles(self, region: Cell) -> impl Iterator<Item = Tile> {
        let [width, height] = self.sides();
        let origin = self.origin(region);
        (0..height).flat_map(move |y| (0..width).map(move |x| origin.offset(x, y)))
    }

    fn sides(self) -> [i32; 2] {
        self.region.map(|side| side as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_of_a_view_hold_the_tiles_of_its_subregions() {
        for region in [[82, 86], [74, 80], [53, 47]] {
            let geometry = Geometry::new(region, [9, 9]).unwrap();
            for centre in (-5..9).map(|at| Cell { plane: 0, column: at, row: at }) {
                let [columns, rows] = geometry.view_bounds(centre);
                for at in -200..300 {
                    let cell = geometry.subregion_cell(Tile::new(0, at, at));
                    assert_eq!(
                        columns.contains(&at.into()),
                        cell.column.abs_diff(centre.column) <= 1
                    );
                    assert_eq!(rows.contains(&at.into()), cell.row.abs_diff(centre.row) <= 1);
                }
            }
        }
    }
}
