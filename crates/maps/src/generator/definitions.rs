//! The creatures and objects of the generated world, under Argentum's keys.

use pampa_world::{Definition, Definitions};

use self::Temper::{Hostile, Peaceful, Shopkeeper, Townsperson};

/// A table of numbered rows, and a constant for each number.
macro_rules! numbered {
    ($table:ident: $type:ty; $($number:literal $name:ident = $row:expr;)+) => {
        $(pub const $name: u32 = $number;)+
        const $table: &[(u32, $type)] = &[$(($name, $row)),+];
    };
}

#[derive(Clone, Copy, PartialEq)]
enum Temper {
    /// Stands still, and cannot be attacked.
    Shopkeeper,
    /// Wanders, and cannot be attacked.
    Townsperson,
    Peaceful,
    Hostile,
}

/// Name, look, temper, hit points, hardest blow, defence, and drops from common to rare.
type Creature = (&'static str, &'static str, Temper, u32, u32, u32, &'static [(u32, u32)]);

numbered! {
    CREATURES: Creature;
    1 VILLAGER = ("Villager", "villager", Townsperson, 20, 0, 0, &[]);
    2 MERCHANT = ("Merchant", "merchant", Shopkeeper, 20, 0, 0, &[]);
    3 GUARD = ("Guard", "guard", Shopkeeper, 200, 30, 10, &[]);
    4 CHICKEN = ("Chicken", "chicken", Peaceful, 4, 0, 0, &[(MEAT, 1)]);
    5 SHEEP = ("Sheep", "sheep", Peaceful, 12, 0, 0, &[(MEAT, 1), (PELT, 1)]);
    6 RABBIT = ("Rabbit", "rabbit", Peaceful, 5, 0, 0, &[(MEAT, 1), (PELT, 1)]);
    7 DEER = ("Deer", "deer", Peaceful, 18, 0, 0, &[(MEAT, 2), (PELT, 1)]);
    8 CRAB = ("Crab", "crab", Peaceful, 8, 0, 2, &[(MEAT, 1), (GOLD, 5)]);
    9 FISH = ("Fish", "fish", Peaceful, 4, 0, 0, &[(MEAT, 1)]);
    10 SHARK = ("Shark", "shark", Hostile, 70, 14, 2, &[(MEAT, 3), (GEM, 1)]);
    11 RAT = ("Rat", "rat", Hostile, 8, 2, 0, &[(GOLD, 3), (APPLE, 1)]);
    12 SNAKE = ("Snake", "snake", Hostile, 12, 4, 0, &[(GOLD, 5), (POTION, 1)]);
    13 WOLF = ("Wolf", "wolf", Hostile, 26, 6, 1, &[(PELT, 1), (MEAT, 2)]);
    14 BOAR = ("Boar", "boar", Hostile, 32, 7, 2, &[(MEAT, 2), (PELT, 1)]);
    15 BEAR = ("Bear", "bear", Hostile, 70, 13, 3, &[(PELT, 2), (MEAT, 4)]);
    16 SCORPION = ("Scorpion", "scorpion", Hostile, 22, 8, 3, &[(GOLD, 12), (POTION, 1)]);
    17 GOBLIN = ("Goblin", "goblin", Hostile, 24, 6, 1, &[(GOLD, 15), (DAGGER, 1), (HELMET, 1)]);
    18 BANDIT = ("Bandit", "bandit", Hostile, 45, 9, 3, &[(GOLD, 40), (SWORD, 1), (LEATHER, 1)]);
    19 BAT = ("Bat", "bat", Hostile, 10, 3, 0, &[(GOLD, 4)]);
    20 SPIDER = ("Giant Spider", "spider", Hostile, 34, 8, 1, &[(GOLD, 20), (POTION, 1)]);
    21 SKELETON = ("Skeleton", "skeleton", Hostile, 40, 9, 2, &[(BONE, 2), (SHIELD, 1), (AXE, 1)]);
    22 ZOMBIE = ("Zombie", "zombie", Hostile, 60, 8, 0, &[(GOLD, 30), (POTION, 2)]);
    23 GHOST = ("Ghost", "ghost", Hostile, 50, 13, 4, &[(GOLD, 60), (GEM, 1)]);
    24 SLIME = ("Slime", "slime", Hostile, 28, 5, 0, &[(POTION, 1), (GEM, 1)]);
    25 GOLEM = ("Stone Golem", "golem", Hostile, 140, 18, 7, &[(GEM, 1), (MAIL, 1)]);
    26 DRAGON = ("Ember Dragon", "dragon", Hostile, 500, 32, 8, &[(BLADE, 1), (GOLD, 2000)]);
}

/// Name, look, `objtype`, and further keys.
type Object = (&'static str, &'static str, u32, &'static [(&'static str, u32)]);

const DOOR: [(&str, u32); 3] =
    [("agarrable", 1), ("indexabierta", OPEN_DOOR), ("indexcerrada", CLOSED_DOOR)];

const HEALS: [(&str, u32); 3] = [("tipopocion", 3), ("minmodificador", 30), ("maxmodificador", 40)];

numbered! {
    OBJECTS: Object;
    1 APPLE = ("Apple", "food", 1, &[("minham", 10)]);
    2 BREAD = ("Bread", "food", 1, &[("minham", 20)]);
    3 MEAT = ("Meat", "food", 1, &[("minham", 30)]);
    4 POTION = ("Healing Potion", "potion", 11, &HEALS);
    5 DAGGER = ("Dagger", "dagger", 2, &[("minhit", 2), ("maxhit", 5)]);
    6 SWORD = ("Sword", "sword", 2, &[("minhit", 5), ("maxhit", 10)]);
    7 AXE = ("Battle Axe", "axe", 2, &[("minhit", 6), ("maxhit", 15)]);
    8 LEATHER = ("Leather Armour", "armour", 3, &[("mindef", 1), ("maxdef", 3)]);
    9 MAIL = ("Chain Mail", "armour", 3, &[("mindef", 4), ("maxdef", 7)]);
    10 SHIELD = ("Round Shield", "shield", 16, &[("mindef", 1), ("maxdef", 3)]);
    11 HELMET = ("Iron Helmet", "helmet", 17, &[("mindef", 1), ("maxdef", 2)]);
    12 GOLD = ("Gold", "gold", 5, &[]);
    13 BOAT = ("Boat", "boat", 31, &[]);
    14 CLOSED_DOOR = ("Door", "door", 6, &[("abierta", 1), DOOR[0], DOOR[1], DOOR[2]]);
    15 OPEN_DOOR = ("Door", "door", 6, &DOOR);
    16 PELT = ("Pelt", "pelt", 0, &[]);
    17 BONE = ("Bone", "bone", 0, &[]);
    18 GEM = ("Gem", "gem", 0, &[]);
    19 BLADE = ("Ember Blade", "sword", 2, &[("minhit", 16), ("maxhit", 28)]);
}

pub fn all() -> Definitions {
    let creatures = CREATURES.iter().map(creature).collect();
    Definitions {
        creatures,
        objects: OBJECTS.iter().map(object).collect(),
        ..Definitions::default()
    }
}

fn creature(&(number, row): &(u32, Creature)) -> (u32, Definition) {
    let (name, look, temper, life, blow, defence, drops) = row;
    let swims = u32::from([FISH, SHARK].contains(&number));
    let movement = match temper {
        Shopkeeper => 1,
        Townsperson | Peaceful => 2,
        Hostile => 3,
    };
    let numbers = [
        ("movement", movement),
        ("hostile", u32::from(temper == Hostile)),
        ("attackable", u32::from(matches!(temper, Peaceful | Hostile))),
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

fn object(&(number, (name, look, kind, keys)): &(u32, Object)) -> (u32, Definition) {
    (number, define(name, look, &[&[("objtype", kind)], keys].concat()))
}

fn define(name: &str, look: &str, numbers: &[(&str, u32)]) -> Definition {
    let numbers = numbers.iter().map(|&(key, value)| (key, value.to_string()));
    numbers.chain([("name", name.into()), ("look", look.into())]).collect()
}
