//! The TOML file beside a Tiled world: its sizes and its definitions.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use toml::Table;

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
}

impl Settings {
    /// The file at `given`, or else the one named after `world` or `pampa.toml` beside it.
    pub fn find(world: &Path, given: Option<&Path>) -> Result<(Self, Tables, PathBuf)> {
        let names = [format!("{}.toml", files::stem(world)), "pampa.toml".into()];
        let beside = || names.iter().find_map(|name| files::find(files::folder_of(world), name));
        let Some(file) = given.map(Path::to_owned).or_else(beside) else {
            return Ok((Self::default(), Tables::new(Dialect::Friendly), world.into()));
        };
        let text = files::read_text(&file, ORDINARY_MIB)?;
        let settings: Self = files::parse_toml(&file, &text)?;
        let dialect = if settings.verbatim { Dialect::Verbatim } else { Dialect::Friendly };
        let mut tables = Tables::new(dialect);
        tables.add(&Field::parse(&file, &text)?)?;
        Ok((settings, tables, file))
    }
}
