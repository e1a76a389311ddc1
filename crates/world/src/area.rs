//! Rectangles of tiles, and the two kinds that a world names: source maps and zones.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cell, Definition, Direction, Geometry, Tile};

/// A rectangle of tiles on one plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Area {
    /// The top left tile.
    pub corner: Tile,
    pub width: i32,
    pub height: i32,
}

/// A map as its designer knows it, and where it has ended up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceMap {
    /// An Argentum map's number, or a Tiled map's file name without its extension.
    /// Maps of one name have as much of their paths as tells them apart.
    pub key: String,
    pub area: Area,
    /// The map's own x and y for the corner of `area`.
    pub first: [i32; 2],
    pub properties: Definition,
}

/// An area with properties for the rules to read, such as `name`, `safe` or `music`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    pub area: Area,
    pub properties: Definition,
}

/// A place as its source map names it. The name outlasts any change to how maps are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OldName<'a> {
    pub map: &'a str,
    pub x: i32,
    pub y: i32,
}

impl Area {
    pub const fn new(corner: Tile, width: i32, height: i32) -> Self {
        Self { corner, width, height }
    }

    /// The tiles of a cell of the grid of regions.
    pub fn of_region(geometry: Geometry, cell: Cell) -> Self {
        let [width, height] = geometry.region_size();
        Self::new(geometry.origin(cell), width as i32, height as i32)
    }

    /// The bottom right tile.
    pub fn last(self) -> Tile {
        self.corner.offset(self.width - 1, self.height - 1)
    }

    pub fn centre(self) -> Tile {
        self.corner.offset(self.width / 2, self.height / 2)
    }

    pub fn contains(self, tile: Tile) -> bool {
        let last = self.last();
        tile.plane == last.plane
            && (self.corner.x..=last.x).contains(&tile.x)
            && (self.corner.y..=last.y).contains(&tile.y)
    }

    /// Larger by `tiles` on every side.
    pub fn grown(self, tiles: i32) -> Self {
        let Self { corner, width, height } = self;
        Self::new(corner.offset(-tiles, -tiles), width + 2 * tiles, height + 2 * tiles)
    }

    /// Its outermost row or column on one side.
    pub fn edge(self, side: Direction) -> Self {
        let Self { corner, width, height } = self;
        match side {
            Direction::North => Self::new(corner, width, 1),
            Direction::East => Self::new(corner.offset(width - 1, 0), 1, height),
            Direction::South => Self::new(corner.offset(0, height - 1), width, 1),
            Direction::West => Self::new(corner, 1, height),
        }
    }

    /// The tiles that are in both, if any are.
    pub fn overlap(self, other: Area) -> Option<Area> {
        let (a, b) = (self.corner, other.corner);
        let corner = Tile::new(a.plane, a.x.max(b.x), a.y.max(b.y));
        let width = self.last().x.min(other.last().x) - corner.x + 1;
        let height = self.last().y.min(other.last().y) - corner.y + 1;
        (a.plane == b.plane && width > 0 && height > 0).then_some(Self::new(corner, width, height))
    }

    /// The tile inside that is nearest to `tile`.
    pub fn clamp_tile(self, tile: Tile) -> Tile {
        let (first, last) = (self.corner, self.last());
        Tile::new(first.plane, tile.x.clamp(first.x, last.x), tile.y.clamp(first.y, last.y))
    }

    /// Row by row.
    pub fn tiles(self) -> impl Iterator<Item = Tile> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| self.corner.offset(x, y)))
    }

    /// The cells of the grid of regions that it reaches into.
    pub fn cells(self, geometry: Geometry) -> impl Iterator<Item = Cell> {
        let (first, last) = (geometry.region_cell(self.corner), geometry.region_cell(self.last()));
        (first.row..=last.row).flat_map(move |row| {
            (first.column..=last.column).map(move |column| Cell { column, row, ..first })
        })
    }
}

impl Zone {
    /// Sorts a zone after those that it wins over: the larger ones.
    pub fn precedence(&self) -> (i64, Area) {
        (-i64::from(self.area.width) * i64::from(self.area.height), self.area)
    }
}

impl SourceMap {
    /// Where the map's own `x` and `y` lie, even if that is outside it.
    pub fn tile(&self, x: i32, y: i32) -> Tile {
        self.area.corner.offset(x.saturating_sub(self.first[0]), y.saturating_sub(self.first[1]))
    }

    pub fn name_of(&self, tile: Tile) -> OldName<'_> {
        let corner = self.area.corner;
        let (x, y) = (tile.x - corner.x + self.first[0], tile.y - corner.y + self.first[1]);
        OldName { map: &self.key, x, y }
    }
}

impl fmt::Display for OldName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "map {} ({}, {})", self.map, self.x, self.y)
    }
}
