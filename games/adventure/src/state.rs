//! What is kept of each character, creature and door.
//!
//! Fields at their default are left out of the JSON, so that each kind pays only for its own.

use pampa_rules::{EntityId, Item, Tile};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::messages::{Action, Mail, Menu, Roster};

/// What everyone in view knows of an entity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Public {
    #[serde(skip_serializing_if = "is_default")]
    #[ts(as = "Option<_>")]
    pub hp: u32,
    /// 0 for what cannot be attacked.
    #[serde(skip_serializing_if = "is_default")]
    #[ts(as = "Option<_>")]
    pub max_hp: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub weapon: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub armour: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub shield: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub helmet: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    #[ts(type = "unknown", optional)]
    pub script: Value,
}

/// Where a piece of equipment is worn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Weapon,
    Armour,
    Shield,
    Helmet,
}

impl Slot {
    pub const ALL: [Self; 4] = [Self::Weapon, Self::Armour, Self::Shield, Self::Helmet];
}

impl Public {
    pub(crate) fn whole(hp: u32) -> Self {
        Self { hp, max_hp: hp, ..Self::default() }
    }

    pub fn is_alive(&self) -> bool {
        self.hp > 0 || self.max_hp == 0
    }

    pub(crate) fn is_hurt(&self) -> bool {
        self.hp < self.max_hp
    }

    /// Returns how much of `amount` was needed.
    pub(crate) fn heal(&mut self, amount: u32) -> u32 {
        let healed = amount.min(self.max_hp.saturating_sub(self.hp));
        self.hp += healed;
        healed
    }

    pub(crate) fn slot(&mut self, slot: Slot) -> &mut Option<u32> {
        match slot {
            Slot::Weapon => &mut self.weapon,
            Slot::Armour => &mut self.armour,
            Slot::Shield => &mut self.shield,
            Slot::Helmet => &mut self.helmet,
        }
    }
}

/// What only the entity's own hooks know. Times are milliseconds since 1970.
///
/// Each turn of a creature decodes it, so what is large and rare is boxed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    /// A character has had its kit, or a door has been hung.
    #[serde(skip_serializing_if = "is_default")]
    pub begun: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub xp: u64,
    /// For the sheet only. Commands go by the account's role.
    #[serde(skip_serializing_if = "is_default")]
    pub staff: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub next_blow: u64,
    /// When the character would have finished all that it has said, at the steady rate.
    #[serde(skip_serializing_if = "is_default")]
    pub speaking_until: u64,
    /// A mute from before mutes were kept for the whole account.
    #[serde(skip_serializing_if = "is_default")]
    pub muted_until: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub friends: Vec<String>,
    /// The last few letters, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub mail: Vec<Mail>,
    /// As `speaking_until`, for letters.
    #[serde(skip_serializing_if = "is_default")]
    pub mailing_until: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub menu: Option<Box<OpenMenu>>,
    #[serde(skip_serializing_if = "is_default")]
    pub trade: Option<Box<Trade>>,
    /// Whom the character has asked to trade.
    #[serde(skip_serializing_if = "is_default")]
    pub trade_request: Option<TradeRequest>,
    /// Who has last asked it to trade.
    #[serde(skip_serializing_if = "is_default")]
    pub trade_asked_by: Option<EntityId>,
    /// A party's actor has the true roster, and each member a copy.
    #[serde(skip_serializing_if = "is_default")]
    pub party: Option<Box<Roster>>,
    /// Who has invited the character, and to which party. The latest is last.
    #[serde(skip_serializing_if = "is_default")]
    pub invitations: Vec<(String, String)>,
    /// How far its mana is from full.
    #[serde(skip_serializing_if = "is_default")]
    pub mana_spent: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub next_cast: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub spells: Vec<u32>,
    /// Empty until it is first filled.
    #[serde(skip_serializing_if = "is_default")]
    pub hotbar: Vec<Option<Shortcut>>,
    /// Whom a creature is chasing or fleeing.
    #[serde(skip_serializing_if = "is_default")]
    pub foe: Option<EntityId>,
    /// For how many turns running a creature has found no way home.
    #[serde(skip_serializing_if = "is_default")]
    pub lost: u8,
    /// Present where scripts' formulas give another than the usual one. The sheet cannot ask them.
    #[serde(skip_serializing_if = "is_default")]
    pub rank: Option<Rank>,
    #[serde(skip_serializing_if = "is_default")]
    pub script: pampa_scripts::State,
}

/// What follows from a character's experience.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    pub level: u32,
    pub next_level_xp: u64,
    pub max_hp: u32,
    pub max_mana: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenMenu {
    pub shown: Menu,
    /// One for each option.
    pub actions: Vec<Action>,
    /// Where the character stood when the conversation began.
    pub tile: Tile,
}

/// One side's copy of a trade.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trade {
    pub id: u64,
    pub partner: EntityId,
    pub name: String,
    /// Names the two offers for this side's client.
    pub revision: u32,
    pub mine: Vec<Item>,
    pub theirs: Vec<Item>,
    pub accepted: bool,
    pub they_accepted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TradeRequest {
    pub to: EntityId,
    pub nonce: u64,
    pub until: u64,
}

/// What only a character's own player sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Sheet {
    pub level: u32,
    pub xp: u64,
    pub next_level_xp: u64,
    pub staff: bool,
    pub mana: u32,
    pub max_mana: u32,
    pub spells: Vec<u32>,
    pub hotbar: Vec<Option<Shortcut>>,
}

/// What a slot of the hotbar holds, by definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Shortcut {
    Item(u32),
    Spell(u32),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
