//! A game's folder to start from.

use std::collections::BTreeMap;

/// What `pampa new` writes.
#[derive(Clone, Debug, Default)]
pub struct Template {
    pub name: &'static str,
    /// By their paths in the folder.
    pub files: BTreeMap<String, Vec<u8>>,
    /// `pampa` with no arguments publishes it into a database that has no world.
    pub is_default_game: bool,
}
