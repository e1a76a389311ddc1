//! What a new character is given.

use std::str::FromStr;

use pampa_rules::{Definition, World};

use crate::{
    catalogue::{Catalogue, Thing},
    state::Slot,
};

pub const INVENTORY_STACKS: u32 = 30;

/// A list such as `boat,Long Sword,38:5`: objects by sort, name or number, and how many of each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kit(Vec<(String, u32)>);

impl Kit {
    pub const DEFAULT: &str = "boat,weapon,potion:5,food:5,gold:50";

    /// A name or number that the world lacks is a mistake. A sort that it lacks is left out, so
    /// that the default suits any world.
    pub(crate) fn check(&self, world: &World, catalogue: &Catalogue) -> Result<(), String> {
        let unknown = |word: &str| sort(word).is_none() && find(world, catalogue, word).is_none();
        match self.0.iter().find(|(word, _)| unknown(word)) {
            Some((word, _)) => {
                Err(format!("--starting-kit: the world has no object `{word}` that can be carried"))
            }
            None => Ok(()),
        }
    }

    /// Each object that the world has for it, and how many.
    pub(crate) fn objects(&self, world: &World, catalogue: &Catalogue) -> Vec<(u32, u32)> {
        let found = |(word, amount): &(String, u32)| Some((find(world, catalogue, word)?, *amount));
        self.0.iter().filter_map(found).collect()
    }
}

impl Default for Kit {
    fn default() -> Self {
        Self::DEFAULT.parse().expect("the default is well formed")
    }
}

impl FromStr for Kit {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let entry = |text: &str| {
            let (word, amount) = text.rsplit_once(':').unwrap_or((text, "1"));
            let amount = amount.trim().parse().ok().filter(|&amount| amount > 0);
            let amount = amount.ok_or(format!("`{text}` needs an amount of 1 or more"))?;
            Ok((word.trim().to_lowercase(), amount))
        };
        let entries = list.split(',').filter(|text| !text.trim().is_empty()).map(entry);
        let entries = entries.collect::<Result<Vec<_>, String>>()?;

        if entries.len() > INVENTORY_STACKS as usize {
            return Err(format!("a character holds at most {INVENTORY_STACKS} stacks"));
        }
        Ok(Self(entries))
    }
}

/// The first object that fits `word`. One meant for beginners comes first, and food before drink.
fn find(world: &World, catalogue: &Catalogue, word: &str) -> Option<u32> {
    let definition = |number: u32| &world.definitions.objects[&number];
    let fits = |&(number, thing): &(u32, Thing)| match (sort(word), word.parse::<u32>()) {
        (Some(is_of_sort), _) => is_of_sort(thing),
        (None, Ok(wanted)) => number == wanted,
        (None, Err(_)) => definition(number).name().to_lowercase() == word,
    };
    let numbers = catalogue.things().filter(fits).map(|(number, _)| number);
    let rank = |it: &Definition| (it.number("newbie") != 1, it.number("objtype"));
    numbers.min_by_key(|&number| rank(definition(number)))
}

fn sort(word: &str) -> Option<fn(Thing) -> bool> {
    Some(match word {
        "boat" => |it| it == Thing::Boat,
        "gold" => |it| it == Thing::Gold,
        "food" => |it| matches!(it, Thing::Food(_)),
        "potion" => |it| matches!(it, Thing::Potion(_)),
        "weapon" => |it| matches!(it, Thing::Equipment(Slot::Weapon, _)),
        "armour" => |it| matches!(it, Thing::Equipment(Slot::Armour, _)),
        "shield" => |it| matches!(it, Thing::Equipment(Slot::Shield, _)),
        "helmet" => |it| matches!(it, Thing::Equipment(Slot::Helmet, _)),
        _ => return None,
    })
}
