//! The tables of one or more files, and the number of each.

use std::{collections::BTreeMap, ops::Range};

use super::{
    doubts::doubts,
    languages::name_keys,
    sort::Sort,
    translate::{CREATURE_DEFAULTS, Translator, defaults},
};
use crate::{Result, field::Field, stable_number::stable_number};
use pampa_world::{Definition, Definitions, Kind};

/// Where the numbers of definitions that state none are taken from.
const MADE_UP: Range<u32> = 100_000..1_000_000_000;
/// The rules take this object for money.
const GOLD: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Keys are taken as they stand, with no translation and no defaults.
    Verbatim,
    /// Friendly keys also set the Argentum keys that they stand for.
    Friendly,
    /// As `Friendly`, with text by language, and with `key` for scripts.
    Game,
}

pub struct Tables {
    dialect: Dialect,
    tables: BTreeMap<(Sort, u32), Field>,
    /// By key in lower case.
    numbers: BTreeMap<(Sort, String), u32>,
}

impl Tables {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, tables: BTreeMap::new(), numbers: BTreeMap::new() }
    }

    /// Takes the creatures, items and spells of `file`, and leaves its other keys.
    pub fn add(&mut self, file: &Field) -> Result<()> {
        for section in &file.parts {
            if let Some(sort) = Sort::under(&section.key) {
                section.members()?.iter().try_for_each(|table| self.add_table(sort, table))?;
            }
        }
        Ok(())
    }

    fn add_table(&mut self, sort: Sort, table: &Field) -> Result<()> {
        table.members()?;
        let key = table.key.to_lowercase();
        if let Some(number) = self.number(sort, &key) {
            let (heading, first) = (sort.heading(), &self.tables[&(sort, number)].line);
            return Err(table.error(format!("{heading}.{key} is defined twice: also at {first}")));
        }
        let number = number_of(&key, table)?;
        if let Some(Field { key: other, line, .. }) = self.tables.get(&(sort, number)) {
            let cause = format!("{key} and {other} have the same number, {number}: see {line}");
            return Err(table.error(cause));
        }
        self.numbers.insert((sort, key), number);
        self.tables.insert((sort, number), table.clone());
        Ok(())
    }

    /// Adds each table to `all`. One whose number is there changes only the keys that it gives.
    pub fn lay_over(&self, all: &mut Definitions) -> Result<()> {
        for (&(sort, number), table) in &self.tables {
            let definition = self.define(all, sort, number, table)?;
            sort.among_mut(all).insert(number, definition);
        }
        Ok(())
    }

    fn define(
        &self,
        all: &Definitions,
        sort: Sort,
        number: u32,
        table: &Field,
    ) -> Result<Definition> {
        if self.dialect == Dialect::Verbatim {
            return Ok(table.parts.iter().map(|field| (&field.key, field.text())).collect());
        }
        let in_game = self.dialect == Dialect::Game;
        let old = sort.among(all).get(&number).cloned();
        let translator = Translator {
            definition: old.unwrap_or_else(|| defaults(sort, table)),
            find: &|sort, reference| self.find(all, sort, reference),
            has_languages: in_game,
        };
        let definition = translator.translate(sort, table);
        let mut definition = definition.map_err(|error| error.about(&table.key))?;
        if in_game {
            definition.0.insert("key".into(), table.key.to_lowercase());
        }
        Ok(definition)
    }

    /// The likely slips in the tables, which have been laid over `all`.
    pub fn doubts(&self, all: &Definitions) -> Vec<String> {
        let tables = self.tables.iter();
        tables
            .flat_map(|(&(sort, number), it)| doubts(sort, it, &sort.among(all)[&number], all))
            .collect()
    }

    /// The number of the table called `key`.
    pub fn number(&self, sort: Sort, key: &str) -> Option<u32> {
        self.numbers.get(&(sort, key.to_lowercase())).copied()
    }

    /// What `reference` means: a table's key, or else a number or a name in `all`.
    pub fn find(&self, all: &Definitions, sort: Sort, reference: &str) -> Option<u32> {
        let (known, wanted) = (sort.among(all), reference.to_lowercase());
        let numbered = || wanted.parse().ok().filter(|number| known.contains_key(number));
        let named = || known.iter().find(|(_, it)| it.name().to_lowercase() == wanted);
        self.number(sort, &wanted).or_else(numbered).or_else(|| Some(*named()?.0))
    }

    /// Each `name_<language>` that a table has.
    pub fn name_keys(&self) -> Vec<String> {
        self.tables.values().flat_map(name_keys).collect()
    }
}

/// Makes a plain definition for a `reference` that has none, and returns its number.
///
/// It is called `name` if the reference is a number. False if an earlier call has made it.
pub fn invent(all: &mut Definitions, kind: Kind, reference: &str, name: &str) -> (u32, bool) {
    let (definitions, plain): (_, &[_]) = match kind {
        Kind::Creature => (&mut all.creatures, &CREATURE_DEFAULTS),
        Kind::Fixture => (
            &mut all.objects,
            &[("objtype", "6"), ("abierta", "1"), ("agarrable", "1"), ("look", "door")],
        ),
        _ => (&mut all.objects, &[]),
    };
    let given = reference.parse().ok();
    let number = given.unwrap_or_else(|| stable_number(&reference.to_lowercase(), MADE_UP));
    let name = [("name", if given.is_some() { name } else { reference })];
    let invented = !definitions.contains_key(&number);
    definitions.entry(number).or_insert_with(|| plain.iter().copied().chain(name).collect());
    (number, invented)
}

/// A number outlasts any change to the file but the renaming of its table, as inventories hold it.
fn number_of(key: &str, table: &Field) -> Result<u32> {
    let is_gold = key == "gold" || table.get("type").is_some_and(|kind| kind.text() == "gold");
    match (key.parse(), table.get("number")) {
        (Ok(number), _) => Ok(number),
        (_, Some(stated)) => stated.text().parse().map_err(|_| stated.must_be("a whole number")),
        _ if is_gold => Ok(GOLD),
        _ => Ok(stable_number(key, MADE_UP)),
    }
}
