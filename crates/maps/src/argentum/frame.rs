//! The part of each map that is played on, as learnt from the exits between maps.

use std::{cmp::Reverse, collections::BTreeMap};

use super::map::{Exit, SIDE};
use pampa_world::{Area, DIRECTIONS, Direction, Tile};

/// How far a border exit may be from where it should start or land.
const SLACK: u32 = 3;
/// The first tile and the length, across and then down, of the two frames that forks use.
const KNOWN: [[(i32, i32); 2]; 2] = [[(10, 82), (8, 86)], [(14, 74), (11, 80)]];
/// The least length of a frame that no fork is known to use, and how many exits must agree on it.
const PROOFS: [(i32, usize); 2] = [(68, 20), (SIDE / 2, 100)];

/// The playable tiles, in a map's own coordinates.
#[derive(Clone, Copy)]
pub struct Frame(pub Area);

impl Frame {
    pub fn learn<'a>(exits: impl Iterator<Item = &'a Exit> + Clone) -> Self {
        let [across, down] = learn_axes(exits);
        let agrees = |known: &[_; 2]| Some(known[0]) == across || Some(known[1]) == down;
        let like = KNOWN.into_iter().find(agrees).unwrap_or(KNOWN[0]);
        let ((x, width), (y, height)) = (across.unwrap_or(like[0]), down.unwrap_or(like[1]));
        Self(Area::new(Tile::new(0, x, y), width, height))
    }

    /// Whether those of `exits` that are no border here prove a frame of their own.
    pub fn is_other_in(self, exits: &[Exit]) -> bool {
        let others = exits.iter().filter(|exit| self.side(exit).is_none());
        others.clone().count() >= PROOFS[0].1 && learn_axes(others) != [None; 2]
    }

    /// The side by which `exit` leads to a neighbour, unless it is a teleport.
    pub fn side(self, exit: &Exit) -> Option<Direction> {
        let near = |a: i32, b: i32| a.abs_diff(b) <= SLACK;
        DIRECTIONS.into_iter().find(|&side| {
            let Tile { x: east, y: south, .. } = Tile::default().toward(side);
            let line = self.0.edge(side).corner.toward(side);
            let exact = exit.from.offset(-east * self.0.width, -south * self.0.height);
            let on_line =
                if east == 0 { near(exit.from.y, line.y) } else { near(exit.from.x, line.x) };
            on_line && near(exit.to.x, exact.x) && near(exit.to.y, exact.y)
        })
    }

    /// Whether `exit` leads to a neighbour, but from past either end of its side.
    pub fn is_corner(self, exit: &Exit) -> bool {
        let inside = self.0.clamp_tile(exit.from);
        self.side(exit).is_some_and(|side| match side {
            Direction::East | Direction::West => inside.y != exit.from.y,
            Direction::North | Direction::South => inside.x != exit.from.x,
        })
    }
}

fn learn_axes<'a>(exits: impl Iterator<Item = &'a Exit> + Clone) -> [Option<(i32, i32)>; 2] {
    [
        learn_axis(0, exits.clone().map(|e| (e.from.x, e.to.x, e.from.y - e.to.y))),
        learn_axis(1, exits.map(|e| (e.from.y, e.to.y, e.from.x - e.to.x))),
    ]
}

/// The commonest long jump along one axis, given each exit's start, end and sideways drift.
fn learn_axis(axis: usize, exits: impl Iterator<Item = (i32, i32, i32)>) -> Option<(i32, i32)> {
    let mut votes = BTreeMap::<(i32, i32), usize>::new();
    for (from, to, drift) in exits {
        let length = (from - to).abs();
        // An exit stands for the neighbour's first tile, so it lies one outside the frame.
        let first = if from > to { to } else { from + 1 };
        if drift == 0 && length >= SIDE / 2 && first >= 1 && first + length <= SIDE + 1 {
            *votes.entry((first, length)).or_default() += 1;
        }
    }
    let credible = votes.into_iter().filter(|&(span, votes)| {
        KNOWN.iter().any(|known| known[axis] == span)
            || PROOFS.iter().any(|&(length, exits)| span.1 >= length && votes >= exits)
    });
    credible.max_by_key(|&(span, votes)| (votes, Reverse(span))).map(|(span, _)| span)
}
