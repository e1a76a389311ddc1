//! Which maps their exits put side by side.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use super::{frame::Frame, map::Map, overrides::Overrides};
use crate::Direction;

/// Two maps that meet: `second` lies east or south of `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seam {
    pub first: u32,
    pub way: Direction,
    pub second: u32,
}

/// For a side of a map, the map that most of its border exits name, and how many do.
pub struct Links(pub BTreeMap<(u32, Direction), (u32, usize)>);

impl Seam {
    /// The seam that puts `other` on `side` of `map`.
    pub fn new(map: u32, side: Direction, other: u32) -> Self {
        match side {
            Direction::East | Direction::South => Self { first: map, way: side, second: other },
            _ => Self { first: other, way: opposite(side), second: map },
        }
    }
}

impl fmt::Display for Seam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the seam with map {} {} of map {}", self.second, word(self.way), self.first)
    }
}

impl Links {
    pub fn count(maps: &BTreeMap<u32, Map>, frame: Frame) -> Self {
        let mut votes = BTreeMap::<_, BTreeMap<u32, usize>>::new();
        for (&number, map) in maps {
            for exit in &map.exits {
                if let Some(side) =
                    frame.side(exit).filter(|&side| !frame.is_corner(exit.from, side))
                {
                    *votes.entry((number, side)).or_default().entry(exit.map).or_default() += 1;
                }
            }
        }
        let winner = |(side, votes): (_, BTreeMap<u32, usize>)| {
            Some((side, votes.into_iter().max_by_key(|&(map, exits)| (exits, Reverse(map)))?))
        };
        Self(votes.into_iter().filter_map(winner).collect())
    }

    /// How many exits make each of the seam's two links. 0 where a side links elsewhere.
    pub fn exits(&self, seam: Seam) -> [usize; 2] {
        let ends =
            [(seam.first, seam.way, seam.second), (seam.second, opposite(seam.way), seam.first)];
        ends.map(|(map, side, other)| match self.0.get(&(map, side)) {
            Some(&(linked, exits)) if linked == other => exits,
            _ => 0,
        })
    }

    /// The forced seams, and then those that both maps agree on, the best attested first.
    pub fn seams(&self, overrides: &Overrides) -> Vec<Seam> {
        let linked = self.0.iter().map(|(&(map, side), &(other, _))| Seam::new(map, side, other));
        let mutual =
            linked.filter(|&seam| seam.first != seam.second && !self.exits(seam).contains(&0));
        let mut seams: BTreeSet<Seam> = mutual.chain(overrides.forced.iter().copied()).collect();
        seams.retain(|seam| !overrides.forbidden.contains(seam));

        // A stray exit can make one false seam, but hardly a closed square of four.
        let next: BTreeMap<_, _> =
            seams.iter().map(|&seam| ((seam.first, seam.way), seam)).collect();
        let square = |map: u32| {
            let (top, left) =
                (next.get(&(map, Direction::East))?, next.get(&(map, Direction::South))?);
            let right = next.get(&(top.second, Direction::South))?;
            let bottom = next.get(&(left.second, Direction::East))?;
            (right.second == bottom.second).then_some([top, left, right, bottom])
        };
        let mut squares = BTreeMap::<Seam, usize>::new();
        for top in seams.iter().filter(|seam| seam.way == Direction::East) {
            for &seam in square(top.first).into_iter().flatten() {
                *squares.entry(seam).or_default() += 1;
            }
        }
        let mut seams = Vec::from_iter(seams);
        seams.sort_by_cached_key(|seam| {
            let exits: usize = self.exits(*seam).iter().sum();
            Reverse((overrides.forced.contains(seam), squares.get(seam).copied(), exits))
        });
        seams
    }
}

pub fn opposite(direction: Direction) -> Direction {
    crate::DIRECTIONS[(direction as usize + 2) % 4]
}

pub fn word(direction: Direction) -> String {
    direction.as_str_name().to_lowercase()
}
