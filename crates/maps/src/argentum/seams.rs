//! Which maps their exits put side by side, and the file in which a designer overrides that.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::Spanned;

use super::{frame::Frame, map::Maps};
use crate::{Result, WorldError, files, findings::word};
use pampa_world::{Direction, opposite};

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
        let Self { first, way, second } = self;
        write!(f, "the seam with map {second} {} of map {first}", word(way.as_str_name()))
    }
}

impl Links {
    pub fn count(maps: &Maps, frame: Frame) -> Self {
        let mut votes = BTreeMap::<_, BTreeMap<u32, usize>>::new();
        for (&number, map) in maps {
            for exit in &map.exits {
                if let Some(side) = frame.side(exit).filter(|_| !frame.is_corner(exit)) {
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

    /// The forced seams, and then those that both maps agree on, those with most evidence first.
    pub fn seams(&self, Overrides { forced, forbidden, .. }: &Overrides) -> Vec<Seam> {
        let linked = self.0.iter().map(|(&(map, side), &(other, _))| Seam::new(map, side, other));
        let mutual =
            linked.filter(|&seam| seam.first != seam.second && !self.exits(seam).contains(&0));
        let mut seams: BTreeSet<Seam> = mutual.chain(forced.iter().copied()).collect();
        seams.retain(|seam| !forbidden.contains(seam));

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
            Reverse((forced.contains(seam), squares.get(seam).copied(), exits))
        });
        seams
    }
}

/// The seams that a designer forces or forbids.
#[derive(Default)]
pub struct Overrides {
    pub path: PathBuf,
    pub forced: BTreeSet<Seam>,
    pub forbidden: BTreeSet<Seam>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct File {
    force: Vec<Spanned<Pair>>,
    forbid: Vec<Spanned<Pair>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    west: Option<u32>,
    east: Option<u32>,
    north: Option<u32>,
    south: Option<u32>,
}

impl Overrides {
    pub fn read(path: &Path, maps: &Maps) -> Result<Self> {
        let text = files::read_text(path, files::ORDINARY_MIB)?;
        let blame = |pair: &Spanned<Pair>, cause: String| {
            WorldError::at_line(path, files::line_at(&text, pair.span().start), cause)
        };
        let seam = |written: &Spanned<Pair>| {
            let (pair, refuse) = (written.get_ref(), |cause| blame(written, cause));
            let seam = match (pair.west, pair.east, pair.north, pair.south) {
                (Some(west), Some(east), None, None) => Seam::new(west, Direction::East, east),
                (None, None, Some(north), Some(south)) => Seam::new(north, Direction::South, south),
                _ => return Err(refuse("a seam needs west and east, or north and south".into())),
            };
            match [seam.first, seam.second].into_iter().find(|map| !maps.contains_key(map)) {
                Some(map) => Err(refuse(format!("there is no map {map}"))),
                None => Ok(seam),
            }
        };
        let file: File = files::parse_toml(path, &text)?;
        let forced: BTreeSet<_> = file.force.iter().map(seam).collect::<Result<_>>()?;
        let forbidden = file.forbid.iter().map(seam).collect::<Result<_>>()?;
        for pair in &file.forbid {
            if let Some(seam) = forced.get(&seam(pair)?) {
                return Err(blame(pair, format!("{seam} is both forced and forbidden")));
            }
        }
        Ok(Self { path: path.into(), forced, forbidden })
    }
}
