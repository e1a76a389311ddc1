//! Collects what an import or a check has to tell a designer.

use pampa_world::{Finding, OldName, Tile, Topic, World};

/// Findings in the order that they were made.
#[derive(Debug, Default)]
pub(crate) struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn general(&mut self, topic: Topic, text: String) {
        self.0.push(Finding { topic, map: None, at: None, text });
    }

    pub fn in_map(&mut self, topic: Topic, map: impl ToString, text: String) {
        self.0.push(Finding { topic, map: Some(map.to_string()), at: None, text });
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
    pub fn several(&mut self, topic: Topic, map: impl ToString, places: &[[i32; 2]], text: &str) {
        let text = match places {
            [] => return,
            [_] => text.into(),
            [_, rest @ ..] if rest.len() <= 3 => {
                let rest: Vec<_> = rest.iter().map(|[x, y]| format!("({x}, {y})")).collect();
                format!("{text}; also at {}", rest.join(", "))
            }
            [.., [x, y]] => format!("{text}; {} in all, the last at ({x}, {y})", places.len()),
        };
        self.0.push(Finding { topic, map: Some(map.to_string()), at: Some(places[0]), text });
    }
}

/// The word for a value of a protobuf enum: `grass` for `GROUND_GRASS`.
pub fn word(name: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase()
}
