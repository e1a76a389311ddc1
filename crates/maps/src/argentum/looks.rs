//! Guesses at how an Argentum world looks, for clients that lack its art.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::map::{Format, Map};
use pampa_world::{DIRECTIONS, Definition, Definitions, Feature, Ground, Tile};

/// Ground graphics that the forks descended from 0.12 share, and what a blocked one shows.
const GROUNDS: [(RangeInclusive<u32>, Ground, Feature); 16] = [
    (0..=1, Ground::Void, Feature::None),
    (1796..=1811, Ground::Cave, Feature::Cliff),
    (3390..=3581, Ground::Snow, Feature::Cliff),
    (5500..=5503, Ground::Boards, Feature::None),
    (5837..=5852, Ground::Lava, Feature::None),
    (6000..=6303, Ground::Grass, Feature::None),
    (6304..=6463, Ground::Road, Feature::None),
    (6464..=6559, Ground::Grass, Feature::None),
    (6581..=6660, Ground::Paving, Feature::Wall),
    (7234..=7281, Ground::Dirt, Feature::Cliff),
    (7636..=7703, Ground::Grass, Feature::None),
    (7704..=7719, Ground::Sand, Feature::None),
    (7720..=7863, Ground::Paving, Feature::Wall),
    (7988..=8166, Ground::Cave, Feature::Cliff),
    (8620..=9140, Ground::Paving, Feature::Wall),
    (9249..=9443, Ground::Cave, Feature::Cliff),
];
/// Second-layer graphics that lay a shore over water.
const SHORES: RangeInclusive<u32> = 7283..=7379;

/// A look, and the beginnings of words that suggest it. The first that fits wins.
const CREATURES: [(&str, &[&str]); 24] = [
    ("skeleton", &["esquelet", "liche"]),
    ("zombie", &["zombi", "momia"]),
    ("ghost", &["espíritu", "espiritu", "fantasma", "espectro", "alma"]),
    ("dragon", &["drag", "demonio"]),
    ("golem", &["golem", "gólem", "elemental"]),
    ("goblin", &["goblin", "duende"]),
    ("orc", &["orco", "ogro", "troll", "cíclope"]),
    ("wolf", &["lobo", "licántropo", "tigre", "perro"]),
    ("bear", &["oso", "osezno", "gorila"]),
    ("boar", &["jabal", "cerdo"]),
    ("rat", &["rata"]),
    ("bat", &["murci", "cuervo", "águila"]),
    ("spider", &["araña", "tarántula", "hormiga", "escarabajo"]),
    ("snake", &["serpiente", "víbora", "cobra", "gusano", "cocodrilo"]),
    ("scorpion", &["escorpi"]),
    ("slime", &["fango", "medusa", "sapo"]),
    ("rabbit", &["conejo"]),
    ("deer", &["ciervo", "unicornio", "caballo"]),
    ("sheep", &["oveja", "vaca"]),
    ("chicken", &["gallo", "gallina", "pato", "pavo"]),
    ("crab", &["cangrejo", "tortuga"]),
    ("shark", &["tibur", "kraken", "leviat", "piraña"]),
    ("guard", &["guardia", "centinela"]),
    ("bandit", &["bandido", "ladr", "asesino", "pirata"]),
];
const WEAPONS: [(&str, &[&str]); 4] = [
    ("dagger", &["daga", "cuchill", "puñal"]),
    ("axe", &["hacha"]),
    ("bow", &["arco", "ballesta"]),
    ("staff", &["vara", "bast", "báculo"]),
];

/// Gives a `look` to the definitions that have none and that suggest one.
pub fn add_looks(definitions: &mut Definitions) {
    let suggest = |definition: &mut Definition, look: Option<&str>| {
        if let Some(look) = look {
            definition.0.entry("look".into()).or_insert(look.into());
        }
    };
    for creature in definitions.creatures.values_mut() {
        let person = match (creature.number("comercia"), creature.number("attackable")) {
            (1, _) => Some("merchant"),
            (_, 0) => Some("villager"),
            _ => None,
        };
        suggest(creature, by_name(creature, &CREATURES).or(person));
    }
    for object in definitions.objects.values_mut() {
        let weapon = by_name(object, &WEAPONS).filter(|_| object.number("objtype") == 2);
        suggest(object, weapon.or(object.look_of_type()));
    }
}

fn by_name(definition: &Definition, looks: &[(&'static str, &[&str])]) -> Option<&'static str> {
    let name = definition.name().to_lowercase();
    let said = |start: &&str| name.split_whitespace().any(|word| word.starts_with(start));
    looks.iter().find(|(_, starts)| starts.iter().any(said)).map(|&(look, _)| look)
}

/// The feature that each tree, rock and sign among the objects is, by its graphic.
pub fn features_by_graphic(definitions: &Definitions) -> BTreeMap<u32, Feature> {
    let feature = |object: &Definition| {
        let feature = match object.look_of_type()? {
            "tree" if object.name().to_lowercase().contains("palm") => Feature::Palm,
            "tree" => Feature::Tree,
            "rock" => Feature::Rock,
            "sign" => Feature::Sign,
            _ => return None,
        };
        u32::try_from(object.number("grhindex")).ok().filter(|&it| it > 0).zip(Some(feature))
    };
    definitions.objects.values().filter_map(feature).collect()
}

/// The ground of the tiles of `map` whose graphic tells nothing.
pub fn usual_ground(map: &Map) -> Ground {
    let word = |key| map.properties.text(key).to_lowercase();
    match (word("zona").as_str(), word("terreno").as_str()) {
        ("dungeon", _) | (_, "dungeon") => Ground::Cave,
        (_, "nieve") => Ground::Snow,
        (_, "desierto") => Ground::Sand,
        ("ciudad", _) => Ground::Paving,
        _ => Ground::Grass,
    }
}

/// `sea` is whether the ground graphic is water, and `known` what stands on the tile, if that is.
pub fn look(
    map: &Map,
    at: Tile,
    usual: Ground,
    sea: bool,
    known: Option<Feature>,
) -> (Ground, Feature) {
    let cell = map.cell(at);
    let [floor, decal, standing, _] = cell.graphics;
    let shared = map.format != Format::CsmAo20 || floor == 0 || (6000..=6559).contains(&floor);
    let listed = GROUNDS.iter().find(|(graphics, ..)| shared && graphics.contains(&floor));
    let (mut ground, built) = listed.map_or((usual, Feature::None), |entry| (entry.1, entry.2));
    if sea {
        ground = match decal {
            _ if SHORES.contains(&decal) => Ground::Sand,
            _ if decal == 0 || cell.is_solid() => Ground::Water,
            _ => Ground::Bridge,
        };
    }
    let indoors = |at: Tile| map.cell(at).trigger == 1;
    if !cell.is_solid() {
        let plain = matches!(ground, Ground::Grass | Ground::Road | Ground::Paving);
        return (if indoors(at) && plain { Ground::Boards } else { ground }, Feature::None);
    }

    let walls = DIRECTIONS.map(|direction| map.cell(at.toward(direction)).is_solid());
    let joined = walls.iter().filter(|&&wall| wall).count();
    let rooms = DIRECTIONS.map(|direction| indoors(at.toward(direction)));
    let in_line = joined == 2 && walls[0] == walls[2];
    let feature = match (known, ground) {
        (Some(Feature::Tree), Ground::Snow) => Feature::Pine,
        (Some(feature), _) => feature,
        (_, Ground::Void | Ground::Water | Ground::Lava) => Feature::None,
        _ if rooms == [true; 4] => Feature::Furniture,
        _ if built != Feature::None && joined > 0 => built,
        _ if rooms.contains(&true) => Feature::Wall,
        (_, Ground::Grass) if joined == 0 && standing != 0 => Feature::Tree,
        (_, Ground::Grass | Ground::Road) if in_line && standing + decal != 0 => Feature::Fence,
        (_, Ground::Grass) => Feature::Bush,
        (_, Ground::Paving | Ground::Boards | Ground::Road) if joined > 0 => Feature::Wall,
        _ if joined > 2 || usual == Ground::Cave && joined > 0 => Feature::Cliff,
        _ => Feature::Rock,
    };
    (ground, feature)
}
