//! The game's types, and the numbers of its definitions.

use pampa_rules::{EntityId, Item, Refusal, Tile, Way};
use serde::{Deserialize, Serialize};

pub const GOLD: u32 = 1;
pub const SWORD: u32 = 2;
pub const WOOD: u32 = 3;
pub const CORPSE: u32 = 4;

/// A quest giver, whom only those see who are on his quest.
pub const HERMIT: u32 = 901;
pub const DOG: u32 = 902;

pub struct Showcase;

pub(crate) type Ctx<'a> = pampa_rules::Ctx<'a, Showcase>;
pub(crate) type Done = Result<(), Refusal>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Makes an item from nothing, as this game has no other source.
    Conjure {
        definition: u32,
        amount: u32,
    },
    Teleport(Tile),
    Say(String),
    /// Tells the names of all who are in view.
    Look,

    Ride(bool),
    Poison(EntityId),
    Knock(EntityId),

    Invisible(bool),
    TrueSight(bool),
    Quest(bool),

    /// Goes to this tile in the party's copy of its plane.
    Descend {
        party: String,
        to: Tile,
    },

    RaiseWall,
    Chop,

    Deposit(EntityId),
    Withdraw,
    Fill {
        chest: String,
    },
    Loot {
        chest: String,
    },
    Swing,
    Slay(EntityId),

    FoundGuild(String),
    JoinGuild(String),
    Disband(String),
    Sell {
        item: EntityId,
        seconds: u64,
    },
    Bid {
        lot: EntityId,
        gold: u32,
    },

    Join(String),
    Leave(String),
    Chat {
        channel: String,
        text: String,
    },
    Friends(Vec<String>),

    Mail {
        to: String,
        text: String,
        item: Option<EntityId>,
    },

    Summon,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Said(String),
    Saw(Vec<String>),
    /// The pet has its first hook.
    Greets(EntityId),
    DungeonClosed,
    Broke,
    Hour(u32),
    Joined(String),
    Chat {
        channel: String,
        name: String,
        text: String,
    },
    Online(Vec<String>),
    Mail(String),
    /// An effect or a letter has come back.
    Returned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Effect {
    Poison,
    Cure,
    Knock(Way),
    Slay,
    Tick,
    Apply,
    Welcome {
        guild: String,
    },
    Disband,
    Sell {
        lot: EntityId,
        seconds: u64,
    },
    Bid(Bid),
    Hammer(EntityId),
    /// What is in the container `parcel` is for the recipient.
    Mail {
        text: String,
        parcel: Option<String>,
    },
    Heel(Tile),
}

/// The gold is in the container `purse`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bid {
    pub lot: EntityId,
    pub bidder: EntityId,
    pub gold: u32,
    pub purse: String,
}

/// It is named by the id of its item.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lot {
    pub id: EntityId,
    pub seller: EntityId,
    pub best: Option<Bid>,
}

/// Each kind of entity uses a few of the fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Private {
    pub is_riding: bool,
    pub is_poisoned: bool,
    pub party: Option<String>,
    pub pet: Option<EntityId>,
    /// A pet's owner, or a guild's founder.
    pub owner: Option<EntityId>,
    /// How often the clock or a guild has ticked.
    pub ticks: u32,
    pub members: Vec<EntityId>,
    pub lots: Vec<Lot>,
    /// How many parcels it has sent, and how many letters it has had.
    pub parcels: u32,
    pub letters: u32,
}

pub(crate) fn held<'a>(ctx: &Ctx<'a>, is_it: impl Fn(&Item) -> bool) -> Result<&'a Item, Refusal> {
    Ok(ctx.inventory().iter().find(|item| is_it(item)).ok_or("no_item")?)
}

/// A name that a player has typed, for a party, a guild, a chest or a channel.
pub(crate) fn short(name: &str) -> Result<&str, Refusal> {
    Ok(Some(name).filter(|name| name.len() <= 32 && !name.contains('\0')).ok_or("bad_name")?)
}
