//! From a client to its character.

use pampa_rules::{EntityId, Tile};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a client sends.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Request {
    Core(Command),
    Script(pampa_scripts::Command),
}

/// What a player can ask of the game's core.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(optional_fields)]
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
    Refresh,
    Talk {
        target: Option<EntityId>,
    },
    Choose {
        menu: u32,
        option: usize,
        amount: Option<u32>,
        text: Option<String>,
    },
    CloseMenu,
    Trade {
        target: EntityId,
    },
    Offer {
        item: EntityId,
        amount: Option<u32>,
    },
    Accept {
        revision: u32,
    },
    CancelTrade,
    Invite {
        name: String,
    },
    JoinParty {
        name: Option<String>,
    },
    LeaveParty,
    PartyChat {
        text: String,
    },
    Cast {
        spell: u32,
        target: Option<EntityId>,
    },
    Hotbar {
        slot: usize,
        item: Option<u32>,
        spell: Option<u32>,
    },
    Teleport {
        to: Destination,
    },
    Kick {
        name: String,
        #[serde(default)]
        #[ts(as = "Option<_>")]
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
        #[ts(as = "Option<_>")]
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

impl Command {
    pub fn is_open_to_the_dead(&self) -> bool {
        matches!(
            self,
            Self::Say { .. }
                | Self::Whisper { .. }
                | Self::Join { .. }
                | Self::Leave { .. }
                | Self::Chat { .. }
                | Self::Friends { .. }
                | Self::Refresh
                | Self::CloseMenu
                | Self::CancelTrade
                | Self::PartyChat { .. }
        )
    }
}

/// Where staff teleport to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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
