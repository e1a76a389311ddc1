//! Telling the forks' layouts apart.
//!
//! Nothing in a file says which layout it has, except that it fits that one to the byte.

use std::{cmp::Reverse, fmt};

use super::map::{Fault, Format, Map};

pub trait Layout: Copy + fmt::Display + 'static {
    /// The commoner first.
    const ALL: &[Self];

    fn read(self, bytes: &[u8], map: &mut Map) -> Result<Fit, Fault>;
}

#[derive(PartialEq)]
pub enum Fit {
    Exact,
    /// Bytes are left over, in a format whose editors leave some.
    Loose,
}

/// How well each layout of one kind of file fits a folder's files, the best first.
pub struct Votes<L>(Vec<(L, Score)>);

#[derive(Clone, Copy, Default)]
struct Score {
    fits: usize,
    exact: usize,
}

impl<L: Layout> Votes<L> {
    /// A file can fit a wrong layout by chance, but a whole folder cannot.
    pub fn count(files: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut votes = Vec::from_iter(L::ALL.iter().map(|&layout| (layout, Score::default())));
        let mut scratch = Map::new(Format::default());
        for bytes in files {
            for (layout, score) in &mut votes {
                if let Ok(fit) = layout.read(&bytes, &mut scratch) {
                    score.fits += 1;
                    score.exact += usize::from(fit == Fit::Exact);
                }
                scratch = Map { cells: scratch.cells, ..Map::default() };
            }
        }
        votes.sort_by_key(|(_, score)| Reverse(score.fits + score.exact));
        Self(votes)
    }

    pub fn winner(&self) -> L {
        self.0[0].0
    }

    /// Whether several files fit the winner, and none of them to the byte.
    pub fn is_doubtful(&self) -> bool {
        matches!(self.0[0].1, Score { fits: 3.., exact: 0 })
    }

    /// Adds the file to `map`. One from another fork is read as that fork has it, and `doubts` says so.
    pub fn read(&self, bytes: &[u8], map: &Map, doubts: &mut Vec<String>) -> Result<Map, String> {
        let attempt = |layout: L| {
            let mut map = map.clone();
            layout.read(bytes, &mut map).map(|fit| (map, fit))
        };
        attempt(self.winner()).map(|(map, _)| map).or_else(|fault| {
            let mut others = self.0[1..].iter().filter_map(|it| Some((it.0, attempt(it.0).ok()?)));
            let Some((layout, (map, _))) = others.find(|(_, (_, fit))| *fit == Fit::Exact) else {
                return Err(format!("read with {}, {fault}", self.winner()));
            };
            doubts
                .push(format!("unlike the other maps it fits only {layout}, so it may be damaged"));
            Ok(map)
        })
    }
}
