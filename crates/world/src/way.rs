//! The eight ways in which a step can go.

use std::time::Duration;

use pampa_proto::client::{Diagonal, Direction, command::Action};
use serde::{Deserialize, Serialize};

/// The four ways to face or step, clockwise from north.
pub const DIRECTIONS: [Direction; 4] =
    [Direction::North, Direction::East, Direction::South, Direction::West];

/// The four directions, and then the diagonals.
pub const WAYS: [Way; 8] = {
    use Way::*;
    [North, East, South, West, NorthEast, SouthEast, SouthWest, NorthWest]
};

/// South for north, and west for east.
pub fn opposite(direction: Direction) -> Direction {
    DIRECTIONS[(direction as usize + 2) % 4]
}

/// The way that a step or a push goes. An entity faces one of the four [`Direction`]s only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub enum Way {
    North,
    East,
    South,
    West,
    NorthEast,
    SouthEast,
    SouthWest,
    NorthWest,
}

impl Way {
    /// How far it goes east, and how far south.
    pub fn offsets(self) -> [i32; 2] {
        [[0, -1], [1, 0], [0, 1], [-1, 0], [1, -1], [1, 1], [-1, 1], [-1, -1]][self as usize]
    }

    /// For a diagonal, its two straight parts. The first is east or west.
    pub fn parts(self) -> Option<[Direction; 2]> {
        use Direction::*;
        match self {
            Self::NorthEast => Some([East, North]),
            Self::SouthEast => Some([East, South]),
            Self::SouthWest => Some([West, South]),
            Self::NorthWest => Some([West, North]),
            _ => None,
        }
    }

    /// What one who steps this way faces.
    pub fn heading(self) -> Direction {
        self.parts().map_or_else(|| DIRECTIONS[self as usize], |[heading, _]| heading)
    }

    /// How long a step this way takes one whose straight step takes `pace`.
    pub fn time(self, pace: Duration) -> Duration {
        if self.parts().is_some() { pace * 141 / 100 } else { pace }
    }

    /// The way of a command, if it is a step.
    pub fn of_command(action: &Action) -> Option<Self> {
        match *action {
            Action::Step(way) => Direction::try_from(way).ok().map(Self::from),
            Action::Diagonal(way) => Diagonal::try_from(way).ok().map(|it| WAYS[4 + it as usize]),
            _ => None,
        }
    }

    /// The command that steps this way.
    pub fn command(self) -> Action {
        match self as i32 {
            way @ 0..4 => Action::Step(way),
            way => Action::Diagonal(way - 4),
        }
    }
}

impl From<Direction> for Way {
    fn from(direction: Direction) -> Self {
        WAYS[direction as usize]
    }
}
