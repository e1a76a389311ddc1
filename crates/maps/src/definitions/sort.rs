//! The three sorts of definition.

use std::collections::BTreeMap;

use pampa_world::{Definition, Definitions};

/// Each sort comes after the one that it refers to: a creature sells an item that teaches a spell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Spell,
    Item,
    Creature,
}

impl Sort {
    /// The sort of the tables under `heading`.
    pub fn under(heading: &str) -> Option<Self> {
        match heading {
            "spells" | "spell" => Some(Self::Spell),
            "items" | "item" | "objects" => Some(Self::Item),
            "creatures" | "creature" => Some(Self::Creature),
            _ => None,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Spell => "spells",
            Self::Item => "items",
            Self::Creature => "creatures",
        }
    }

    pub fn among(self, all: &Definitions) -> &BTreeMap<u32, Definition> {
        match self {
            Self::Spell => &all.spells,
            Self::Item => &all.objects,
            Self::Creature => &all.creatures,
        }
    }

    pub fn among_mut(self, all: &mut Definitions) -> &mut BTreeMap<u32, Definition> {
        match self {
            Self::Spell => &mut all.spells,
            Self::Item => &mut all.objects,
            Self::Creature => &mut all.creatures,
        }
    }

    /// Says that `reference` names nothing of this sort.
    pub fn lacks(self, reference: &str) -> String {
        format!("{reference:?}, which is not among the {}", self.heading())
    }
}
