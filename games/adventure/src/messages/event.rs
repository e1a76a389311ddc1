//! From the game to clients.

use pampa_rules::{EntityId, Item};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{menu::Menu, text::Text};

/// What clients are told of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(optional_fields)]
pub enum Event {
    Said {
        text: String,
    },
    Swung {
        #[serde(skip_serializing_if = "Option::is_none")]
        target: Option<EntityId>,
    },
    Hurt {
        by: EntityId,
        damage: u32,
    },
    Healed {
        amount: u32,
    },
    Died {
        by: EntityId,
    },
    Levelled {
        level: u32,
    },
    PickedUp {
        definition: u32,
        amount: u32,
    },
    Dropped {
        definition: u32,
        amount: u32,
    },
    Used {
        definition: u32,
        amount: u32,
    },
    Gave {
        to: EntityId,
        name: String,
        definition: u32,
        amount: u32,
    },
    Received {
        name: String,
        definition: u32,
        amount: u32,
    },
    Killed {
        name: String,
        xp: u32,
    },
    Revived,
    Whisper {
        name: String,
        text: String,
    },
    Whispered {
        name: String,
        text: String,
    },
    Absent {
        name: String,
    },
    Unreachable {
        name: String,
    },
    Channels {
        channels: Vec<String>,
    },
    Chat {
        channel: String,
        name: String,
        text: String,
    },
    Friends {
        friends: Vec<Friend>,
    },
    Mailed {
        name: String,
    },
    Mail(Mail),
    Mailbox {
        letters: Vec<Mail>,
        items: Vec<Stack>,
    },
    Bank {
        items: Vec<Item>,
    },
    Notice {
        text: Text,
    },
    Spoke {
        text: Text,
    },
    Quests {
        quests: Vec<Quest>,
    },
    ScriptError {
        text: String,
    },
    Menu(Menu),
    MenuClosed,
    Bought {
        definition: u32,
        amount: u32,
        price: u64,
    },
    Sold {
        definition: u32,
        amount: u32,
        price: u64,
    },
    TradeAsked {
        from: EntityId,
        name: String,
    },
    Trade {
        name: String,
        revision: u32,
        mine: Vec<Stack>,
        theirs: Vec<Stack>,
        accepted: bool,
        they_accepted: bool,
    },
    TradeEnded {
        result: TradeResult,
    },
    InviteSent {
        name: String,
    },
    Invited {
        name: String,
    },
    Party {
        members: Vec<Member>,
    },
    PartyFull,
    PartyChat {
        name: String,
        text: String,
    },
    Learned {
        spell: u32,
    },
    Cast {
        spell: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        target: Option<EntityId>,
    },
    Muted {
        minutes: u32,
    },
    Done {
        name: String,
    },
    TeleportFailed,
    Announcement {
        name: String,
        text: String,
    },
    /// Any that a script makes up.
    #[serde(untagged)]
    #[ts(skip)]
    Script(serde_json::Value),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Friend {
    pub name: String,
    pub online: bool,
}

/// A letter from the player `name`, and what came with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Mail {
    pub name: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<u32>,
    /// It is the player's own letter, which `name` could not take.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>")]
    pub returned: bool,
}

/// An item in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Stack {
    pub id: EntityId,
    pub definition: u32,
    pub amount: u32,
    /// Only in a trade. Elsewhere it could make the list too long for one event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub data: Option<serde_json::Value>,
}

impl Stack {
    pub(crate) fn with_data(item: &Item) -> Self {
        Self { data: serde_json::from_str(&item.state).ok(), ..item.into() }
    }
}

impl From<&Item> for Stack {
    fn from(&Item { id, definition, amount, .. }: &Item) -> Self {
        Self { id, definition, amount, data: None }
    }
}

/// An entry of the quest log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Quest {
    pub id: String,
    pub title: Text,
    pub text: Text,
    pub done: bool,
    pub goals: Vec<Goal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Goal {
    pub text: Text,
    pub have: u32,
    pub need: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TradeResult {
    Done,
    Cancelled,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Member {
    pub id: EntityId,
    pub name: String,
}
