//! What an import or a check has to tell a designer.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::OldName;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A whole map, all walls or some warps may not have been read as their maker meant.
    Misread,
    /// Two maps do not meet as they should.
    Seam,
    /// No walk, voyage or teleport leads there from the start.
    Unreachable,
    /// A teleport, a spawn or a city was put where nobody can stand.
    InWall,
    /// A map, a definition or a picture is named but does not exist.
    Missing,
    /// It lay in the margin that is cut away from an Argentum map.
    Margin,
    /// Pampa has no use for it, or chose for lack of a setting.
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub topic: Topic,
    /// The source map, unless it concerns the whole world.
    pub map: Option<String>,
    /// The map's own x and y, unless it concerns the whole map.
    pub at: Option<[i32; 2]>,
    pub text: String,
}

impl Topic {
    /// Whether it is a fault in the world rather than a note on the import.
    pub fn needs_mending(self) -> bool {
        !matches!(self, Self::Margin | Self::Ignored)
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Misread => "misread",
            Self::Seam => "seam",
            Self::Unreachable => "unreachable",
            Self::InWall => "in a wall",
            Self::Missing => "missing",
            Self::Margin => "margin",
            Self::Ignored => "ignored",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match (&self.map, self.at) {
            (Some(map), Some([x, y])) => format!("{}: {}", OldName { map, x, y }, self.text),
            (Some(map), None) => format!("map {map}: {}", self.text),
            (None, _) => self.text.clone(),
        };
        // Names come from the files, and must not break the line or drive a terminal.
        f.write_str(&line.replace(char::is_control, " "))
    }
}
