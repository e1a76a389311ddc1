//! Friendly keys, and the Argentum keys that they stand for.

use super::{languages::by_language, sort::Sort};
use crate::{Result, field::Field};
use pampa_world::{Definition, OBJECT_TYPES};

pub const CREATURE_DEFAULTS: [(&str, &str); 4] =
    [("movement", "2"), ("attackable", "1"), ("maxhp", "10"), ("posorig", "1")];

/// `npctype` of a banker.
const BANKER: i64 = 4;
/// `objtype` of a scroll.
const SCROLL: i64 = 24;

/// What a new definition has before its table is read.
pub fn defaults(sort: Sort, table: &Field) -> Definition {
    let mut definition = Definition::from_iter([("name", &table.key)]);
    if sort == Sort::Creature {
        let hostile =
            u8::from(table.get("hostile").is_some_and(|it| flag(it).is_ok_and(|yes| yes)));
        definition.0.extend(Definition::from_iter(CREATURE_DEFAULTS).0);
        definition.0.insert("movement".into(), (2 + hostile).to_string());
    }
    definition
}

pub struct Translator<'a> {
    /// What the table is laid over.
    pub definition: Definition,
    /// Gives the number of what a reference names.
    pub find: &'a dyn Fn(Sort, &str) -> Option<u32>,
    pub has_languages: bool,
}

impl Translator<'_> {
    pub fn translate(mut self, sort: Sort, table: &Field) -> Result<Definition> {
        // Two keys may stand for the same one, and their order in the file must not matter.
        let mut fields = Vec::from_iter(&table.parts);
        fields.sort_by_key(|field| &field.key);
        let mut own = Vec::new();
        for field in fields {
            let key = field.key.to_lowercase();
            match (key.as_str(), sort) {
                (_, Sort::Spell) => self.spell_key(&key, field)?,
                ("movement", _) if field.value.is_str() => {
                    self.set("movement", movement(field)?);
                    continue;
                }
                ("hostile" | "attackable", _) => {
                    self.set(&key, u8::from(flag(field)?));
                    continue;
                }
                _ => self.thing_key(&key, field, sort)?,
            }
            match key.as_str() {
                "name" | "greeting" if self.has_languages => own.extend(by_language(&key, field)?),
                _ => own.push((key, field.text())),
            }
        }
        self.definition.0.extend(own);
        Ok(self.definition)
    }

    fn spell_key(&mut self, key: &str, field: &Field) -> Result<()> {
        match key {
            "mana" => self.set("manarequerido", amount(field)?),
            "heals" | "damage" => {
                self.set("subehp", if key == "heals" { 1 } else { 2 });
                self.spread(["minhp", "maxhp"], field)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn thing_key(&mut self, key: &str, field: &Field, sort: Sort) -> Result<()> {
        match (key, sort) {
            ("health", _) => self.spread(["minhp", "maxhp"], field)?,
            ("damage", _) => self.spread(["minhit", "maxhit"], field)?,
            ("defence" | "defense", Sort::Creature) => self.set("def", range(field)?[1]),
            ("defence" | "defense", _) => self.spread(["mindef", "maxdef"], field)?,
            ("heals", _) => {
                self.spread(["minmodificador", "maxmodificador"], field)?;
                self.set("minham", range(field)?[0]);
                self.set("tipopocion", 3);
            }
            ("experience", _) => self.set("giveexp", range(field)?[1]),
            ("swims", _) => {
                self.set("aguavalida", u8::from(flag(field)?));
                self.set("tierrainvalida", u8::from(flag(field)?));
            }
            ("respawns", _) => self.set("respawn", u8::from(!flag(field)?)),
            ("portable", _) => self.set("agarrable", u8::from(!flag(field)?)),
            ("drops", _) => self.drops(field)?,
            ("sells", Sort::Creature) => self.sells(field)?,
            ("banker", Sort::Creature) if flag(field)? => self.set("npctype", BANKER),
            ("banker", Sort::Creature) if self.definition.number("npctype") == BANKER => {
                self.set("npctype", 0)
            }
            ("greeting", Sort::Creature) if self.has_languages => {
                self.definition.0.extend(by_language("desc", field)?)
            }
            ("greeting", Sort::Creature) => self.set("desc", field.to::<String>("text")?),
            ("type", Sort::Item) => self.item_type(field),
            ("price", Sort::Item) => self.set("valor", amount(field)?),
            ("teaches", Sort::Item) => {
                let spell = self.refer(field, Sort::Spell, &field.text())?;
                self.set("hechizoindex", spell);
                self.set("objtype", SCROLL);
                self.set("look", "scroll");
            }
            _ => {}
        }
        Ok(())
    }

    fn item_type(&mut self, field: &Field) {
        let word = field.text().to_lowercase().replace("armor", "armour");
        if let Some(&(_, number, look)) = OBJECT_TYPES.iter().find(|kind| kind.0 == word) {
            self.set("objtype", number);
            self.definition.0.entry("look".into()).or_insert(look.into());
        }
        if word == "door" {
            self.set("abierta", 1);
            self.set("agarrable", 1);
        }
    }

    fn drops(&mut self, field: &Field) -> Result<()> {
        let one = |drop: &Field| {
            let text = drop.text();
            let counted = text.split_once(' ').and_then(|(n, item)| Some((n.parse().ok()?, item)));
            let (amount, item): (u32, _) = counted.unwrap_or((1, &text));
            Ok(format!("{}-{amount}", self.refer(drop, Sort::Item, item)?))
        };
        let drops = field.elements("a list, such as [\"5 gold\"]")?;
        self.set_list("drop", drops.iter().map(one).collect::<Result<_>>()?);
        Ok(())
    }

    fn sells(&mut self, field: &Field) -> Result<()> {
        let one = |ware: &Field| Ok(format!("{}-1", self.refer(ware, Sort::Item, &ware.text())?));
        let wares = field.elements("a list, such as [\"potion\"]")?;
        self.set_list("obj", wares.iter().map(one).collect::<Result<_>>()?);
        self.set("comercia", u8::from(!wares.is_empty()));
        self.set("nroitems", wares.len());
        Ok(())
    }

    fn refer(&self, field: &Field, sort: Sort, reference: &str) -> Result<u32> {
        let found = (self.find)(sort, reference.trim());
        found.ok_or_else(|| field.error(format!("it {} {}", field.key, sort.lacks(reference))))
    }

    /// Sets `prefix1` and on. Nothing is left of a longer list that was there.
    fn set_list(&mut self, prefix: &str, values: Vec<String>) {
        let is_listed = |key: &str| key.strip_prefix(prefix)?.parse::<u32>().ok();
        self.definition.0.retain(|key, _| is_listed(key).is_none());
        (1..).zip(values).for_each(|(rank, value)| self.set(&format!("{prefix}{rank}"), value));
    }

    fn spread(&mut self, keys: [&str; 2], field: &Field) -> Result<()> {
        keys.into_iter().zip(range(field)?).for_each(|(key, value)| self.set(key, value));
        Ok(())
    }

    fn set(&mut self, key: &str, value: impl ToString) {
        self.definition.0.insert(key.into(), value.to_string());
    }
}

fn movement(field: &Field) -> Result<usize> {
    let ways = ["still", "wander", "hunt"];
    let way = ways.iter().position(|way| field.text().eq_ignore_ascii_case(way));
    Ok(1 + way.ok_or_else(|| field.must_be(&format!("one of {}", ways.join(", "))))?)
}

fn range(field: &Field) -> Result<[i64; 2]> {
    field.text().parse().map(|one| [one; 2]).or_else(|_| field.to("a number or [least, most]"))
}

fn amount(field: &Field) -> Result<u32> {
    field.text().parse().map_err(|_| field.must_be("a whole number, 0 or more"))
}

fn flag(field: &Field) -> Result<bool> {
    match field.text().trim().to_lowercase().as_str() {
        "true" | "yes" => Ok(true),
        "false" | "no" => Ok(false),
        text => text.parse::<i64>().map(|it| it != 0).map_err(|_| field.must_be("true or false")),
    }
}
