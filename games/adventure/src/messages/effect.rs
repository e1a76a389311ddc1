//! Between entities. Timers and letters are saved, so old forms must stay readable.

use pampa_rules::{EntityId, Item, Tile};
use serde::{Deserialize, Serialize};

use super::event::{Event, Mail, Member, TradeResult};

/// What one entity does to another, or to itself later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Blow(Blow),
    /// To whoever landed the last blow.
    Killed(Kill),
    /// From that player, to each other member of its party who shares in it.
    Share(Kill),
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
    /// Asks to trade, or agrees to. The two players' `nonce`s make the trade's id.
    AskToTrade {
        nonce: u64,
        name: String,
    },
    Trade {
        id: u64,
        step: TradeStep,
    },
    /// A character's timer, while it waits to hear how the trade with this id has ended.
    GiveUpTrade(u64),
    Invite {
        party: String,
        name: String,
    },
    /// From a player to the actor named `party`.
    Party {
        party: String,
        request: PartyRequest,
    },
    /// From a party's actor to a player.
    Roster(Roster),
    /// The timer of a party's actor. It counts the checks in a row that found nobody online.
    CheckParty(u32),
    /// Hit points from a spell.
    Heal(u32),
    /// A character's timer, to regain mana.
    Meditate,
    /// A character's timer, to regain hit points.
    Mend,
    /// A dead character's timer.
    Revive,
    /// A dead creature's timer.
    Decay,
    /// To the entity itself. Scripts hear of it in a hook of its own, so that an error there undoes nothing of the core's.
    Happened(Happening),
    Script(pampa_scripts::Message),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blow {
    /// Before the target's defence.
    pub force: u32,
    /// Where the attacker stood.
    pub from: Tile,
    pub by_player: bool,
    /// A spell reaches farther, and passes through armour.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_spell: bool,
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

/// From one side of a trade to the other. `mine` is the sender's offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TradeStep {
    Open {
        name: String,
    },
    Offer(Vec<Item>),
    Accept {
        mine: Vec<Item>,
        theirs: Vec<Item>,
    },
    /// To the side that moves the items: both have accepted, and the sender can no longer withdraw.
    Seal {
        mine: Vec<Item>,
        theirs: Vec<Item>,
    },
    End(TradeResult),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kill {
    pub name: String,
    pub xp: u32,
    /// The victim's, if it was a creature.
    pub definition: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartyRequest {
    Join { name: String },
    Leave,
    Ask,
}

/// Who is in a party.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// The name of the party's actor.
    pub party: String,
    /// Rises at each change, as effects can pass each other.
    pub version: u64,
    pub members: Vec<Member>,
}

impl Roster {
    pub fn has(&self, id: EntityId) -> bool {
        self.members.iter().any(|member| member.id == id)
    }

    /// One who has invited or is joining is not in a party yet.
    pub fn is_formed(&self) -> bool {
        self.members.len() >= 2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Happening {
    Entered,
    InventoryChanged,
    Killed { creature: u32 },
    Levelled(u32),
    Hurt { damage: u32, by: EntityId },
    Died { by: EntityId },
}
