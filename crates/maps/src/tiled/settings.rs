//! The TOML file beside a Tiled world: its sizes, its creatures and its items.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::properties::stable_number;
use crate::{Result, files};
use pampa_world::{Definition, Definitions, Kind, OBJECT_TYPES, PublicKeys};

/// Where the numbers of definitions that state none are taken from.
const MADE_UP: Range<u32> = 100_000..1_000_000_000;
/// The rules take this object for money.
const GOLD: u32 = 12;

const CREATURE_DEFAULTS: [(&str, &str); 4] =
    [("movement", "2"), ("attackable", "1"), ("maxhp", "10"), ("posorig", "1")];

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub name: Option<String>,
    pub region: Option<[u32; 2]>,
    pub window: Option<[u32; 2]>,
    pub atlas: Option<PathBuf>,
    #[serde(skip_serializing_if = "PublicKeys::is_empty")]
    pub public_keys: PublicKeys,
    /// Keys are taken as they stand, with no translation and no defaults.
    pub verbatim: bool,
    #[serde(alias = "creature")]
    pub creatures: BTreeMap<String, Table>,
    #[serde(alias = "item", alias = "objects")]
    pub items: BTreeMap<String, Table>,
}

/// The numbers of definitions, by the words that maps call them, in lower case.
type Numbers = BTreeMap<String, u32>;

pub struct Catalogue {
    creatures: Numbers,
    objects: Numbers,
}

impl Settings {
    /// The file at `given`, or else the one named after `world` or `pampa.toml` beside it.
    pub fn find(world: &Path, given: Option<&Path>) -> Result<(Self, PathBuf)> {
        let names = [format!("{}.toml", files::stem(world)), "pampa.toml".into()];
        let beside = || names.iter().find_map(|name| files::find(files::folder_of(world), name));
        match given.map(Path::to_owned).or_else(beside) {
            Some(file) => Ok((files::read_toml(&file)?, file)),
            None => Ok((Self::default(), world.into())),
        }
    }

    pub fn definitions(&self) -> Result<(Definitions, Catalogue), String> {
        let (creatures, objects) = (number_all(&self.creatures)?, number_all(&self.items)?);
        let define = |tables: &BTreeMap<String, Table>, kind, numbers: &Numbers| {
            let one = |(key, table): (&String, &Table)| {
                let definition = match self.verbatim {
                    true => table.iter().map(|(key, value)| (key, text(value))).collect(),
                    false => {
                        translate(key, table, kind, &objects).map_err(|e| format!("{key}: {e}"))?
                    }
                };
                Ok((numbers[&key.to_lowercase()], definition))
            };
            tables.iter().map(one).collect::<Result<_, String>>()
        };
        let definitions = Definitions {
            creatures: define(&self.creatures, Kind::Creature, &creatures)?,
            objects: define(&self.items, Kind::Item, &objects)?,
            ..Definitions::default()
        };
        Ok((definitions, Catalogue { creatures, objects }))
    }
}

impl Catalogue {
    /// The number of what `reference` names, and whether a definition had to be made for it.
    pub fn find_or_invent(
        &self,
        all: &mut Definitions,
        kind: Kind,
        reference: &str,
        name: &str,
    ) -> (u32, bool) {
        let (numbers, definitions) = match kind {
            Kind::Creature => (&self.creatures, &mut all.creatures),
            _ => (&self.objects, &mut all.objects),
        };
        let key = reference.to_lowercase();
        let by_name = |wanted: &str| {
            let named = definitions.iter().find(|(_, it)| it.name().to_lowercase() == wanted);
            named.map(|(&number, _)| number)
        };
        let given = key.parse().ok();
        let known = numbers.get(&key).copied().or(given.filter(|n| definitions.contains_key(n)));
        // The Mana World numbers its monsters, but a definition may go by the name alone.
        let known = known
            .or_else(|| numbers.get(&name.to_lowercase()).copied().filter(|_| given.is_some()));
        if let Some(number) = known.or_else(|| by_name(&key)) {
            return (number, false);
        }
        let plain: &[_] = match kind {
            Kind::Creature => &CREATURE_DEFAULTS,
            Kind::Fixture => {
                &[("objtype", "6"), ("abierta", "1"), ("agarrable", "1"), ("look", "door")]
            }
            _ => &[],
        };
        let number = given.unwrap_or_else(|| stable_number(&key, MADE_UP));
        let name = [("name", if given.is_some() { name } else { reference })];
        let invented = !definitions.contains_key(&number);
        definitions.entry(number).or_insert_with(|| plain.iter().copied().chain(name).collect());
        (number, invented)
    }
}

/// A number outlasts any change to the file but the renaming of its table, as inventories hold it.
fn number_all(tables: &BTreeMap<String, Table>) -> Result<Numbers, String> {
    let (mut numbers, mut owners) = (BTreeMap::new(), BTreeMap::new());
    for (key, table) in tables {
        let key = key.to_lowercase();
        let get = |wanted| {
            table.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, v)| text(v))
        };
        let number = match (key.parse(), get("number")) {
            (Ok(number), _) => number,
            (_, Some(stated)) => {
                stated.parse().map_err(|_| format!("{key}: {stated} is no number"))?
            }
            _ if key == "gold" || get("type").is_some_and(|kind| kind == "gold") => GOLD,
            _ => stable_number(&key, MADE_UP),
        };
        if let Some(other) = owners.insert(number, key.clone()) {
            return Err(format!("{other} and {key} have the same number, {number}"));
        }
        numbers.insert(key, number);
    }
    Ok(numbers)
}

/// Adds to a table's own keys the Argentum keys that they stand for.
fn translate(key: &str, table: &Table, kind: Kind, items: &Numbers) -> Result<Definition, String> {
    let mut pairs: Vec<(String, String)> = vec![("name".into(), key.into())];
    let mut set = |key: &str, value: &dyn ToString| pairs.push((key.into(), value.to_string()));
    let mut own: Definition = table.iter().map(|(key, value)| (key, text(value))).collect();
    if kind == Kind::Creature {
        CREATURE_DEFAULTS.iter().for_each(|(key, value)| set(key, value));
        set("movement", &(2 + own.number("hostile").clamp(0, 1)));
    }
    for (key, value) in table {
        let key = key.to_lowercase();
        let range = || -> Result<[i64; 2], String> {
            let both =
                value.clone().try_into().ok().or(text(value).parse().ok().map(|one| [one; 2]));
            both.ok_or(format!("{key} is {value}, but must be a number or [least, most]"))
        };
        let mut spread = |keys: [&str; 2]| {
            range().map(|ends| keys.iter().zip(ends).for_each(|(k, v)| set(k, &v)))
        };
        let yes = own.number(&key) != 0;
        match (key.as_str(), kind) {
            ("health", _) => spread(["minhp", "maxhp"])?,
            ("damage", _) => spread(["minhit", "maxhit"])?,
            ("defence" | "defense", Kind::Creature) => set("def", &range()?[1]),
            ("defence" | "defense", _) => spread(["mindef", "maxdef"])?,
            ("heals", _) => {
                spread(["minmodificador", "maxmodificador"])?;
                set("minham", &range()?[0]);
                set("tipopocion", &3);
            }
            ("experience", _) => set("giveexp", &range()?[1]),
            ("swims", _) => {
                ["aguavalida", "tierrainvalida"].iter().for_each(|key| set(key, &u8::from(yes)))
            }
            ("respawns", _) => set("respawn", &u8::from(!yes)),
            ("portable", _) => set("agarrable", &u8::from(!yes)),
            ("movement", _) if value.is_str() => {
                let ways = ["still", "wander", "hunt"];
                let way = ways.iter().position(|way| text(value).eq_ignore_ascii_case(way));
                let way = way.ok_or(format!("movement must be one of {}", ways.join(", ")))?;
                set("movement", &(1 + way));
                own.0.remove("movement");
            }
            ("type", Kind::Item) => {
                let word = text(value).to_lowercase().replace("armor", "armour");
                if let Some((_, number, look)) = OBJECT_TYPES.iter().find(|kind| kind.0 == word) {
                    set("objtype", number);
                    set("look", look);
                }
                if word == "door" {
                    ["abierta", "agarrable"].iter().for_each(|key| set(key, &1));
                }
            }
            ("drops", _) => {
                let drops = value.as_array().ok_or("drops must be a list, such as [\"5 gold\"]")?;
                for (rank, drop) in (1..).zip(drops) {
                    set(&format!("drop{rank}"), &parse_drop(&text(drop), items)?);
                }
            }
            _ => {}
        }
    }
    Ok(pairs.into_iter().chain(own.0).collect())
}

/// `5 gold` or `pelt`, as `object-amount`.
fn parse_drop(drop: &str, items: &Numbers) -> Result<String, String> {
    let counted = drop.split_once(' ').and_then(|(n, item)| Some((n.parse::<u32>().ok()?, item)));
    let (amount, item) = counted.unwrap_or((1, drop));
    let number = items.get(&item.trim().to_lowercase());
    let number = number.ok_or(format!("it drops {item:?}, which is not among the items"))?;
    Ok(format!("{number}-{amount}"))
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Boolean(value) => u8::from(*value).to_string(),
        other => other.to_string(),
    }
}
