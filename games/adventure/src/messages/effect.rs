//! Between entities. Timers and letters are saved, so old forms must stay readable.

use pampa_rules::{EntityId, Tile};
use serde::{Deserialize, Serialize};

use super::event::{Event, Mail};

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
    /// A character's timer, while it has a menu open.
    WatchMenu,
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
