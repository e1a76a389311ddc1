//! Joining maps into planes along their seams.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use super::seams::{Overrides, Seam};
use crate::{Result, WorldError};
use pampa_world::{Cell, Direction, Tile};

/// A column and a row.
type Spot = [i32; 2];

/// Where each map lies.
pub struct Grid {
    pub cells: BTreeMap<u32, Cell>,
    maps: BTreeMap<Cell, u32>,
}

/// Maps that have been joined so far. Each piece is known by the number of one of its maps.
struct Pieces {
    pieces: BTreeMap<u32, BTreeMap<Spot, u32>>,
    places: BTreeMap<u32, (u32, Spot)>,
}

impl Grid {
    /// Joins `seams` in their order. The first of `maps` is on plane 0, which alone may wrap round.
    /// `land` is the number of tiles by which a seam can be crossed on foot.
    pub fn stitch(
        maps: &[u32],
        seams: &[Seam],
        overrides: &Overrides,
        land: impl Fn(Seam) -> usize,
    ) -> Result<Self> {
        let mut joined = Pieces {
            pieces: maps.iter().map(|&map| (map, BTreeMap::from([([0, 0], map)]))).collect(),
            places: maps.iter().map(|&map| (map, (map, [0, 0]))).collect(),
        };
        for &seam in seams {
            if !joined.join(seam) && overrides.forced.contains(&seam) {
                let cause =
                    format!("{seam} cannot be forced, as it contradicts another forced seam");
                return Err(WorldError::unusable(&overrides.path, cause));
            }
        }
        let main = joined.places[&maps[0]].0;
        for (axis, way) in [Direction::East, Direction::South].into_iter().enumerate() {
            let on_main = |seam: &&Seam| {
                seam.way == way
                    && [seam.first, seam.second].iter().all(|m| joined.places[m].0 == main)
            };
            let cost =
                |&seam: &Seam| (seam, [usize::from(overrides.forced.contains(&seam)), land(seam)]);
            let seams: Vec<_> = seams.iter().filter(on_main).map(cost).collect();
            joined.cut_ring(maps[0], axis, &seams);
        }

        let mut planes = Vec::from_iter(joined.pieces);
        planes.sort_by_cached_key(|(piece, maps)| {
            (*piece != main, Reverse(maps.len()), maps.values().min().copied())
        });
        let mut cells = BTreeMap::new();
        for (plane, (_, maps)) in (0..).zip(planes) {
            let [left, top] = [0, 1].map(|axis| maps.keys().map(|s| s[axis]).min().unwrap_or(0));
            let cell = |[x, y]: Spot| Cell { plane, column: x - left, row: y - top };
            cells.extend(maps.into_iter().map(|(spot, map)| (map, cell(spot))));
        }
        Ok(Self { maps: cells.iter().map(|(&map, &cell)| (cell, map)).collect(), cells })
    }

    pub fn neighbour(&self, map: u32, side: Direction) -> Option<u32> {
        let cell = self.cells[&map];
        let [column, row] = toward([cell.column, cell.row], side);
        self.maps.get(&Cell { column, row, ..cell }).copied()
    }
}

impl Pieces {
    /// False if the seam contradicts the placing so far, or would put two maps in one cell.
    fn join(&mut self, seam: Seam) -> bool {
        let (mut kept, mut moved) = (self.places[&seam.first].0, self.places[&seam.second].0);
        let mut shift = self.gap(seam);
        if kept == moved {
            return shift == [0, 0];
        }
        if self.pieces[&moved].len() > self.pieces[&kept].len() {
            mem::swap(&mut kept, &mut moved);
            shift = shift.map(|by| -by);
        }
        let shifted = |(&[x, y], &map): (&Spot, &u32)| ([x + shift[0], y + shift[1]], map);
        let arrivals: Vec<_> = self.pieces[&moved].iter().map(shifted).collect();
        if arrivals.iter().any(|(spot, _)| self.pieces[&kept].contains_key(spot)) {
            return false;
        }
        self.pieces.remove(&moved);
        self.place(kept, arrivals);
        true
    }

    /// If the piece of the map `first` is a ring along `axis`, opens it on the straight line that costs least to cut.
    fn cut_ring(&mut self, first: u32, axis: usize, seams: &[(Seam, [usize; 2])]) {
        let piece = self.places[&first].0;
        let mut periods = BTreeMap::<i32, usize>::new();
        for gap in seams.iter().map(|&(seam, _)| self.gap(seam)) {
            if gap[axis].abs() > 1 && gap[1 - axis] == 0 {
                *periods.entry(gap[axis].abs()).or_default() += 1;
            }
        }
        let Some((period, _)) = periods.into_iter().max_by_key(|&(_, seams)| seams) else { return };
        let mut costs = vec![[0; 2]; period as usize];
        for (seam, [forced, land]) in seams {
            let line = &mut costs[self.places[&seam.second].1[axis].rem_euclid(period) as usize];
            *line = [line[0] + forced, line[1] + land];
        }
        // Of equal lines, the one that puts the first map nearest to the top left.
        let first = self.places[&first].1[axis];
        let cost = |&line: &i32| (costs[line as usize], (first - line).rem_euclid(period));
        let cut = (0..period).min_by_key(cost).unwrap_or(0);
        let fold = |(&spot, &map): (&Spot, &u32)| {
            let mut spot = spot;
            spot[axis] = (spot[axis] - cut).rem_euclid(period);
            (spot, map)
        };
        let folded: BTreeMap<_, _> = self.pieces[&piece].iter().map(fold).collect();
        // Where two maps fall on one cell, it was a short cut and no ring.
        if folded.len() == self.pieces[&piece].len() {
            self.pieces.remove(&piece);
            self.place(piece, folded);
        }
    }

    /// How far the seam's second map is from where the seam would have it.
    fn gap(&self, seam: Seam) -> Spot {
        let wanted = toward(self.places[&seam.first].1, seam.way);
        let [x, y] = self.places[&seam.second].1;
        [wanted[0] - x, wanted[1] - y]
    }

    fn place(&mut self, piece: u32, maps: impl IntoIterator<Item = (Spot, u32)>) {
        for (spot, map) in maps {
            self.pieces.entry(piece).or_default().insert(spot, map);
            self.places.insert(map, (piece, spot));
        }
    }
}

fn toward([column, row]: Spot, direction: Direction) -> Spot {
    let next = Tile::new(0, column, row).toward(direction);
    [next.x, next.y]
}
