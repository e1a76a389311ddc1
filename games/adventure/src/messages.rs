//! Commands, events and effects. `docs/game.md` explains the first two.

use pampa_rules::{EntityId, Item, Tile};
use serde::{Deserialize, Serialize};

/// What a player can ask for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Attack,
    PickUp {
        item: Option<EntityId>,
    },
    Drop {
        item: EntityId,
        amount: Option<u32>,
    },
    Give {
        item: EntityId,
        amount: Option<u32>,
    },
    Use {
        item: EntityId,
    },
    Door {
        open: Option<bool>,
    },
    Say {
        text: String,
    },
    Whisper {
        name: String,
        text: String,
    },
    Join {
        channel: String,
    },
    Leave {
        channel: String,
    },
    Chat {
        channel: String,
        text: String,
    },
    Friends {
        add: Option<String>,
        remove: Option<String>,
    },
    Mail {
        name: String,
        text: String,
        item: Option<EntityId>,
        amount: Option<u32>,
    },
    Mailbox,
    Collect {
        item: EntityId,
    },
    Bank,
    Deposit {
        item: EntityId,
        amount: Option<u32>,
    },
    Withdraw {
        item: EntityId,
        amount: Option<u32>,
    },
    Teleport {
        to: Destination,
    },
    Kick {
        name: String,
        #[serde(default)]
        reason: String,
    },
    Mute {
        name: String,
        minutes: u32,
    },
    Ban {
        name: String,
        minutes: u32,
        #[serde(default)]
        reason: String,
    },
    Announce {
        text: String,
    },
    Hide {
        on: bool,
    },
    Pace {
        step_ms: u64,
    },
    Instance {
        to: Destination,
    },
    Wall {
        x: i32,
        y: i32,
        on: bool,
    },
}

/// Where staff teleport to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Destination {
    /// In a source map's own coordinates.
    Map {
        map: String,
        x: i32,
        y: i32,
    },
    Tile(Tile),
    /// A city, or else a player.
    Name(String),
}

/// What clients are told of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Friend {
    pub name: String,
    pub online: bool,
}

/// A letter from the player `name`, and what came with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mail {
    pub name: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<u32>,
    /// It is the player's own letter, which `name` could not take.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub returned: bool,
}

/// An item without its data, which could make a list too long for one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub id: EntityId,
    pub definition: u32,
    pub amount: u32,
}

impl From<&Item> for Stack {
    fn from(&Item { id, definition, amount, .. }: &Item) -> Self {
        Self { id, definition, amount }
    }
}

/// What one entity does to another, or to itself later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Blow(Blow),
    /// To whoever landed the last blow.
    Killed {
        name: String,
        xp: u32,
    },
    /// An event for the target's player.
    Notice(Event),
    /// To the leaf that leads a door, naming the others.
    Swing {
        open: bool,
        leaves: Vec<EntityId>,
    },
    /// From that leaf to each of the others.
    Follow {
        open: bool,
        leaves: Vec<EntityId>,
    },
    Whisper {
        from: String,
        to: String,
        text: String,
        #[serde(default)]
        by_staff: bool,
        /// Its sender has been told that the player is absent.
        #[serde(default)]
        is_answered: bool,
    },
    /// A letter. Its item waits in the container `parcel`.
    Mail {
        mail: Mail,
        parcel: Option<String>,
        /// The reader's name. Letters of earlier versions lack it.
        to: Option<String>,
    },
    /// From staff. They are told if `to` names a player who is absent.
    Order {
        to: Option<String>,
        order: Order,
    },
    /// The answer to [`Order::Locate`].
    Here(Tile),
    /// A character's timer, to regain hit points.
    Mend,
    /// A dead character's timer.
    Revive,
    /// A dead creature's timer.
    Decay,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blow {
    /// Before the target's defence.
    pub force: u32,
    /// Where the attacker stood.
    pub from: Tile,
    pub by_player: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Kick(String),
    /// As a kick, but the one who ordered it has had their answer.
    Banish(String),
    Mute {
        minutes: u32,
    },
    Locate,
}
