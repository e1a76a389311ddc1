//! The creatures and objects of the generated world, under Argentum's keys.

use crate::{Definition, Definitions};

pub const VILLAGER: u32 = 1;
pub const MERCHANT: u32 = 2;
pub const GUARD: u32 = 3;
pub const CHICKEN: u32 = 4;
pub const SHEEP: u32 = 5;
pub const RABBIT: u32 = 6;
pub const DEER: u32 = 7;
pub const CRAB: u32 = 8;
pub const FISH: u32 = 9;
pub const SHARK: u32 = 10;
pub const RAT: u32 = 11;
pub const SNAKE: u32 = 12;
pub const WOLF: u32 = 13;
pub const BOAR: u32 = 14;
pub const BEAR: u32 = 15;
pub const SCORPION: u32 = 16;
pub const GOBLIN: u32 = 17;
pub const BANDIT: u32 = 18;
pub const BAT: u32 = 19;
pub const SPIDER: u32 = 20;
pub const SKELETON: u32 = 21;
pub const ZOMBIE: u32 = 22;
pub const GHOST: u32 = 23;
pub const SLIME: u32 = 24;
pub const GOLEM: u32 = 25;
pub const DRAGON: u32 = 26;

pub const APPLE: u32 = 1;
pub const BREAD: u32 = 2;
pub const MEAT: u32 = 3;
pub const POTION: u32 = 4;
pub const DAGGER: u32 = 5;
pub const SWORD: u32 = 6;
pub const AXE: u32 = 7;
pub const LEATHER: u32 = 8;
pub const MAIL: u32 = 9;
pub const SHIELD: u32 = 10;
pub const HELMET: u32 = 11;
pub const GOLD: u32 = 12;
pub const BOAT: u32 = 13;
pub const CLOSED_DOOR: u32 = 14;
pub const OPEN_DOOR: u32 = 15;
pub const PELT: u32 = 16;
pub const BONE: u32 = 17;
pub const GEM: u32 = 18;
pub const BLADE: u32 = 19;

#[derive(Clone, Copy, PartialEq)]
enum Temper {
    /// Stands still, and cannot be attacked.
    Shopkeeper,
    /// Wanders, and cannot be attacked.
    Townsperson,
    Peaceful,
    Hostile,
}

/// Number, name, look, temper, hit points, hardest blow, defence, and drops from common to rare.
type Creature = (u32, &'static str, &'static str, Temper, u32, u32, u32, &'static [(u32, u32)]);

const CREATURES: [Creature; 26] = {
    use Temper::*;
    [
        (VILLAGER, "Villager", "villager", Townsperson, 20, 0, 0, &[]),
        (MERCHANT, "Merchant", "merchant", Shopkeeper, 20, 0, 0, &[]),
        (GUARD, "Guard", "guard", Shopkeeper, 200, 30, 10, &[]),
        (CHICKEN, "Chicken", "chicken", Peaceful, 4, 0, 0, &[(MEAT, 1)]),
        (SHEEP, "Sheep", "sheep", Peaceful, 12, 0, 0, &[(MEAT, 1), (PELT, 1)]),
        (RABBIT, "Rabbit", "rabbit", Peaceful, 5, 0, 0, &[(MEAT, 1), (PELT, 1)]),
        (DEER, "Deer", "deer", Peaceful, 18, 0, 0, &[(MEAT, 2), (PELT, 1)]),
        (CRAB, "Crab", "crab", Peaceful, 8, 0, 2, &[(MEAT, 1), (GOLD, 5)]),
        (FISH, "Fish", "fish", Peaceful, 4, 0, 0, &[(MEAT, 1)]),
        (SHARK, "Shark", "shark", Hostile, 70, 14, 2, &[(MEAT, 3), (GEM, 1)]),
        (RAT, "Rat", "rat", Hostile, 8, 2, 0, &[(GOLD, 3), (APPLE, 1)]),
        (SNAKE, "Snake", "snake", Hostile, 12, 4, 0, &[(GOLD, 5), (POTION, 1)]),
        (WOLF, "Wolf", "wolf", Hostile, 26, 6, 1, &[(PELT, 1), (MEAT, 2)]),
        (BOAR, "Boar", "boar", Hostile, 32, 7, 2, &[(MEAT, 2), (PELT, 1)]),
        (BEAR, "Bear", "bear", Hostile, 70, 13, 3, &[(PELT, 2), (MEAT, 4)]),
        (SCORPION, "Scorpion", "scorpion", Hostile, 22, 8, 3, &[(GOLD, 12), (POTION, 1)]),
        (GOBLIN, "Goblin", "goblin", Hostile, 24, 6, 1, &[(GOLD, 15), (DAGGER, 1), (HELMET, 1)]),
        (BANDIT, "Bandit", "bandit", Hostile, 45, 9, 3, &[(GOLD, 40), (SWORD, 1), (LEATHER, 1)]),
        (BAT, "Bat", "bat", Hostile, 10, 3, 0, &[(GOLD, 4)]),
        (SPIDER, "Giant Spider", "spider", Hostile, 34, 8, 1, &[(GOLD, 20), (POTION, 1)]),
        (SKELETON, "Skeleton", "skeleton", Hostile, 40, 9, 2, &[(BONE, 2), (SHIELD, 1), (AXE, 1)]),
        (ZOMBIE, "Zombie", "zombie", Hostile, 60, 8, 0, &[(GOLD, 30), (POTION, 2)]),
        (GHOST, "Ghost", "ghost", Hostile, 50, 13, 4, &[(GOLD, 60), (GEM, 1)]),
        (SLIME, "Slime", "slime", Hostile, 28, 5, 0, &[(POTION, 1), (GEM, 1)]),
        (GOLEM, "Stone Golem", "golem", Hostile, 140, 18, 7, &[(GEM, 1), (MAIL, 1)]),
        (DRAGON, "Ember Dragon", "dragon", Hostile, 500, 32, 8, &[(BLADE, 1), (GOLD, 2000)]),
    ]
};

/// Number, name, look, `objtype`, and further keys.
type Object = (u32, &'static str, &'static str, u32, &'static [(&'static str, u32)]);

const DOOR: [(&str, u32); 3] =
    [("agarrable", 1), ("indexabierta", OPEN_DOOR), ("indexcerrada", CLOSED_DOOR)];

const OBJECTS: [Object; 19] = [
    (APPLE, "Apple", "food", 1, &[("minham", 10)]),
    (BREAD, "Bread", "food", 1, &[("minham", 20)]),
    (MEAT, "Meat", "food", 1, &[("minham", 30)]),
    (
        POTION,
        "Healing Potion",
        "potion",
        11,
        &[("tipopocion", 3), ("minmodificador", 30), ("maxmodificador", 40)],
    ),
    (DAGGER, "Dagger", "dagger", 2, &[("minhit", 2), ("maxhit", 5)]),
    (SWORD, "Sword", "sword", 2, &[("minhit", 5), ("maxhit", 10)]),
    (AXE, "Battle Axe", "axe", 2, &[("minhit", 6), ("maxhit", 15)]),
    (LEATHER, "Leather Armour", "armour", 3, &[("mindef", 1), ("maxdef", 3)]),
    (MAIL, "Chain Mail", "armour", 3, &[("mindef", 4), ("maxdef", 7)]),
    (SHIELD, "Round Shield", "shield", 16, &[("mindef", 1), ("maxdef", 3)]),
    (HELMET, "Iron Helmet", "helmet", 17, &[("mindef", 1), ("maxdef", 2)]),
    (GOLD, "Gold", "gold", 5, &[]),
    (BOAT, "Boat", "boat", 31, &[]),
    (CLOSED_DOOR, "Door", "door", 6, &[("abierta", 1), DOOR[0], DOOR[1], DOOR[2]]),
    (OPEN_DOOR, "Door", "door", 6, &DOOR),
    (PELT, "Pelt", "pelt", 0, &[]),
    (BONE, "Bone", "bone", 0, &[]),
    (GEM, "Gem", "gem", 0, &[]),
    (BLADE, "Ember Blade", "sword", 2, &[("minhit", 16), ("maxhit", 28)]),
];

pub fn all() -> Definitions {
    Definitions { creatures: CREATURES.map(creature).into(), objects: OBJECTS.map(object).into() }
}

fn creature(
    (number, name, look, temper, life, blow, defence, drops): Creature,
) -> (u32, Definition) {
    let swims = u32::from([FISH, SHARK].contains(&number));
    let movement = match temper {
        Temper::Shopkeeper => 1,
        Temper::Townsperson | Temper::Peaceful => 2,
        Temper::Hostile => 3,
    };
    let numbers = [
        ("movement", movement),
        ("hostile", u32::from(temper == Temper::Hostile)),
        ("attackable", u32::from(matches!(temper, Temper::Peaceful | Temper::Hostile))),
        ("minhp", life),
        ("maxhp", life),
        ("minhit", blow.div_ceil(2)),
        ("maxhit", blow),
        ("def", defence),
        ("giveexp", life + 4 * blow),
        ("posorig", 1),
        ("aguavalida", swims),
        ("tierrainvalida", swims),
    ];
    let mut definition = define(name, look, &numbers);
    for (rank, (object, amount)) in (1..).zip(drops) {
        definition.0.insert(format!("drop{rank}"), format!("{object}-{amount}"));
    }
    (number, definition)
}

fn object((number, name, look, kind, keys): Object) -> (u32, Definition) {
    (number, define(name, look, &[&[("objtype", kind)], keys].concat()))
}

fn define(name: &str, look: &str, numbers: &[(&str, u32)]) -> Definition {
    let numbers = numbers.iter().map(|&(key, value)| (key, value.to_string()));
    numbers.chain([("name", name.into()), ("look", look.into())]).collect()
}
