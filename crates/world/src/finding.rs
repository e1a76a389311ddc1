//! What an import or a check has to tell a designer.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{OldName, Tile, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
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

/// Findings in the order that they were made.
#[derive(Debug, Default)]
pub(crate) struct Findings(pub Vec<Finding>);

impl Topic {
    /// Whether it is a fault in the world rather than a note on the import.
    pub fn needs_mending(self) -> bool {
        !matches!(self, Self::Margin | Self::Ignored)
    }
}

impl Findings {
    pub fn general(&mut self, topic: Topic, text: String) {
        self.0.push(Finding { topic, map: None, at: None, text });
    }

    pub fn in_map(&mut self, topic: Topic, map: &str, text: String) {
        self.0.push(Finding { topic, map: Some(map.into()), at: None, text });
    }

    pub fn named(&mut self, topic: Topic, OldName { map, x, y }: OldName, text: String) {
        self.0.push(Finding { topic, map: Some(map.into()), at: Some([x, y]), text });
    }

    pub fn at(&mut self, topic: Topic, world: &World, tile: Tile, text: String) {
        match world.old_name(tile) {
            Some(name) => self.named(topic, name, text),
            None => self.general(topic, format!("{tile}: {text}")),
        }
    }

    /// One finding for many places of a map, the first of which it is filed under.
    pub fn several(&mut self, topic: Topic, map: &str, places: &[[i32; 2]], text: &str) {
        let text = match places {
            [] => return,
            [_] => text.into(),
            [_, rest @ ..] if rest.len() <= 3 => {
                let rest: Vec<_> = rest.iter().map(|[x, y]| format!("({x}, {y})")).collect();
                format!("{text}; also at {}", rest.join(", "))
            }
            [.., [x, y]] => format!("{text}; {} in all, the last at ({x}, {y})", places.len()),
        };
        self.named(topic, OldName { map, x: places[0][0], y: places[0][1] }, text);
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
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
