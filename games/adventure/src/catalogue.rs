//! What the world's definitions mean to this game, read once. The keys are Argentum's.

use std::{collections::BTreeMap, time::Duration};

use pampa_rules::{Definition, Definitions, Kind};
use rand::{Rng, RngExt};

use crate::{
    keys::{count, reference},
    loot::Loot,
    state::Slot,
};

const RESPAWN_DELAY: Duration = Duration::from_secs(30);
const MOST_STOCK: u32 = 50;

#[derive(Debug)]
pub struct Catalogue {
    /// The object that is money.
    pub gold: Option<u32>,
    species: BTreeMap<u32, Species>,
    things: BTreeMap<u32, Thing>,
    spells: BTreeMap<u32, Spell>,
    /// For a creature whose definition a later import has taken away.
    unknown: Species,
}

/// A kind of creature.
#[derive(Debug)]
pub struct Species {
    pub temper: Temper,
    pub moves: bool,
    /// 0 if it cannot be attacked.
    pub hp: u32,
    pub force: Dice,
    pub defence: u32,
    pub swims: bool,
    pub walks: bool,
    pub xp: u32,
    pub respawns_in: Option<Duration>,
    pub loot: Loot,
    pub trades: bool,
    /// The objects that it sells.
    pub stock: Vec<u32>,
    pub banks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temper {
    /// Hunts players.
    Hostile,
    /// Hunts hostile creatures.
    Guard,
    /// Strikes back if it can, and flees if not.
    Peaceful,
}

/// A kind of item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    Food(Dice),
    Potion(Dice),
    /// The dice are a weapon's force, or else the defence that it gives.
    Equipment(Slot, Dice),
    /// It teaches this spell.
    Scroll(u32),
    Boat,
    Gold,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Spell {
    pub mana: u32,
    /// None if it neither heals nor hurts.
    pub power: Option<Power>,
    pub dice: Dice,
    /// The one kind that it can be cast on, if not on both.
    pub only_on: Option<Kind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    Heals,
    Hurts,
}

/// Any number from the first to the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dice(pub u32, pub u32);

impl Catalogue {
    pub fn new(definitions: &Definitions) -> Self {
        let portable = definitions.objects.iter().filter(|(_, it)| it.number("agarrable") != 1);
        let things: BTreeMap<u32, Thing> =
            portable.map(|(&number, object)| (number, Thing::new(object))).collect();
        let gold = things.iter().find(|(_, thing)| **thing == Thing::Gold).map(|(&it, _)| it);
        let exists = |object| things.contains_key(&object);
        let read = |creature| Species::new(creature, exists, gold);
        let species =
            definitions.creatures.iter().map(|(&number, it)| (number, read(it))).collect();
        let unknown = Species::new(&Definition::default(), exists, gold);
        let spells =
            definitions.spells.iter().map(|(&number, it)| (number, Spell::new(it))).collect();
        Self { gold, species, things, spells, unknown }
    }

    pub fn species(&self, number: u32) -> &Species {
        self.species.get(&number).unwrap_or(&self.unknown)
    }

    pub fn thing(&self, number: u32) -> Thing {
        self.things.get(&number).copied().unwrap_or(Thing::Other)
    }

    pub fn spell(&self, number: u32) -> Option<Spell> {
        self.spells.get(&number).copied()
    }

    /// Every object that can be carried, in the order of their numbers.
    pub fn things(&self) -> impl Iterator<Item = (u32, Thing)> + '_ {
        self.things.iter().map(|(&number, &thing)| (number, thing))
    }
}

impl Species {
    fn new(it: &Definition, exists: impl Fn(u32) -> bool, gold: Option<u32>) -> Self {
        let force = Dice::new(it, "minhit", "maxhit");
        let guards = it.number("movement") == 5
            || matches!(it.number("npctype"), 2 | 8) && it.number("attackable") == 1
            || it.text("look") == "guard";
        let temper = match (it.number("hostile") == 1, guards && force.1 > 0) {
            (true, _) => Temper::Hostile,
            (false, true) => Temper::Guard,
            (false, false) => Temper::Peaceful,
        };
        let delay = match count(it, "intervalorespawn") {
            0 => RESPAWN_DELAY,
            seconds => Duration::from_secs(seconds.into()),
        };
        Self {
            temper,
            moves: it.number("movement") > 1,
            hp: if it.number("attackable") == 1 { count(it, "maxhp").max(1) } else { 0 },
            force,
            defence: count(it, "def"),
            swims: it.number("aguavalida") == 1,
            walks: it.number("tierrainvalida") != 1,
            xp: count(it, "giveexp"),
            // The key is inverted.
            respawns_in: (it.number("respawn") != 1).then_some(delay),
            loot: Loot::new(it, &exists, gold),
            trades: it.number("comercia") == 1,
            stock: (1..=MOST_STOCK)
                .map(|n| reference(it, &format!("obj{n}")))
                .filter(|&object| exists(object))
                .collect(),
            banks: it.number("npctype") == 4,
        }
    }
}

impl Spell {
    fn new(it: &Definition) -> Self {
        let power = match it.number("subehp") {
            1 => Some(Power::Heals),
            2 => Some(Power::Hurts),
            _ => None,
        };
        let only_on = match it.number("target") {
            1 => Some(Kind::Character),
            2 => Some(Kind::Creature),
            _ => None,
        };
        Self {
            mana: count(it, "manarequerido"),
            power,
            dice: Dice::new(it, "minhp", "maxhp"),
            only_on,
        }
    }
}

impl Thing {
    pub fn is_usable(self) -> bool {
        match self {
            Self::Food(dice) | Self::Potion(dice) => dice.1 > 0,
            Self::Equipment(..) | Self::Scroll(_) => true,
            Self::Boat | Self::Gold | Self::Other => false,
        }
    }

    fn new(it: &Definition) -> Self {
        let protects = |slot| Self::Equipment(slot, Dice::new(it, "mindef", "maxdef"));
        match it.number("objtype") {
            1 => Self::Food(Dice::new(it, "minham", "minham")),
            2 => Self::Equipment(Slot::Weapon, Dice::new(it, "minhit", "maxhit")),
            3 => protects(Slot::Armour),
            5 => Self::Gold,
            11 if it.number("tipopocion") == 3 => {
                Self::Potion(Dice::new(it, "minmodificador", "maxmodificador"))
            }
            13 => Self::Food(Dice::new(it, "minagu", "minagu")),
            16 => protects(Slot::Shield),
            17 => protects(Slot::Helmet),
            24 => Self::Scroll(reference(it, "hechizoindex")),
            31 => Self::Boat,
            _ => Self::Other,
        }
    }
}

impl Dice {
    fn new(definition: &Definition, least: &str, most: &str) -> Self {
        let least = count(definition, least);
        Self(least, count(definition, most).max(least))
    }

    pub fn roll(self, rng: &mut impl Rng) -> u32 {
        rng.random_range(self.0..=self.1)
    }
}
