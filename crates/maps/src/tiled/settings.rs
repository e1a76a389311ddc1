//! The TOML file beside a Tiled world: its sizes, its own names and its definitions.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use toml::Table;

use super::vocabulary::Vocabulary;
use crate::{
    Result,
    definitions::{Dialect, Tables},
    field::Field,
    files::{self, ORDINARY_MIB},
};
use pampa_world::PublicKeys;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub name: Option<String>,
    pub region: Option<[u32; 2]>,
    pub window: Option<[u32; 2]>,
    pub atlas: Option<PathBuf>,
    /// The map that players start in.
    pub start: Option<String>,
    #[serde(skip_serializing_if = "PublicKeys::is_empty")]
    pub public_keys: PublicKeys,
    /// See [`Dialect::Verbatim`].
    pub verbatim: bool,
    #[serde(alias = "creature")]
    pub creatures: BTreeMap<String, Table>,
    #[serde(alias = "item", alias = "objects")]
    pub items: BTreeMap<String, Table>,
    #[serde(alias = "spell", skip_serializing_if = "BTreeMap::is_empty")]
    pub spells: BTreeMap<String, Table>,
    /// These three are read by [`Vocabulary`], which knows their lines.
    pub layers: Option<Table>,
    pub classes: Option<Table>,
    pub properties: Option<Table>,
}

impl Settings {
    /// The file named after the `main` map or world, or else `pampa.toml` in one of the `folders`.
    pub fn find(main: Option<&Path>, folders: &[&Path]) -> Option<PathBuf> {
        let own = main
            .and_then(|it| files::find(files::folder_of(it), &format!("{}.toml", files::stem(it))));
        let mut folders = main.map(files::folder_of).into_iter().chain(folders.iter().copied());
        own.or_else(|| folders.find_map(|folder| files::find(folder, "pampa.toml")))
    }

    pub fn read(file: Option<&Path>) -> Result<(Self, Tables, Vocabulary)> {
        let Some(file) = file else {
            return Ok((Self::default(), Tables::new(Dialect::Friendly), Vocabulary::default()));
        };
        let text = files::read_text(file, ORDINARY_MIB)?;
        let (settings, fields): (Self, _) =
            (files::parse_toml(file, &text)?, Field::parse(file, &text)?);
        let mut tables =
            Tables::new(if settings.verbatim { Dialect::Verbatim } else { Dialect::Friendly });
        tables.add(&fields)?;
        Ok((settings, tables, Vocabulary::read(&fields)?))
    }
}
