//! Statements that travel together, and all that differs in them between the two databases.
//!
//! Several statements share a round trip only if they have no parameters. So values are written
//! into the text: numbers as digits, and text and bytes as hexadecimal, which cannot be read as SQL.

use std::fmt::{self, Display, Write};

use pampa_world::{EntityId, Tile};

/// The condition for a row of `entities` to be an actor's, as its index has it.
pub(crate) const IS_ACTOR: &str = "kind = 3 AND name <> ''";

/// Keeps Pampa's advisory locks apart from others in the same database.
pub(crate) const ADVISORY_CLASS: u32 = u32::from_be_bytes(*b"pamp");

pub(crate) struct Script {
    text: String,
    pub dialect: Dialect,
}

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub postgres: bool,
}

impl Script {
    pub fn new(postgres: bool) -> Self {
        Self { text: String::new(), dialect: Dialect { postgres } }
    }

    pub fn push(&mut self, statement: fmt::Arguments) {
        write!(self.text, "{statement};").expect("a string grows");
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

impl Dialect {
    /// Ends a `SELECT` that locks its rows. SQLite's one writer has them all locked.
    pub fn lock(self) -> &'static str {
        if self.postgres { "FOR UPDATE" } else { "" }
    }

    /// The database's time, in milliseconds since 1970.
    pub fn now_ms(self) -> &'static str {
        match self.postgres {
            true => "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
            false => "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
        }
    }

    pub fn bytes(self, bytes: &[u8]) -> String {
        let hex = hex::encode(bytes);
        if self.postgres { format!("decode('{hex}','hex')") } else { format!("X'{hex}'") }
    }

    pub fn text(self, text: &str) -> String {
        match self.postgres {
            _ if text.is_empty() => "''".into(),
            true => format!("convert_from({},'UTF8')", self.bytes(storable(text).as_bytes())),
            false => format!("CAST({} AS TEXT)", self.bytes(storable(text).as_bytes())),
        }
    }
}

/// PostgreSQL refuses text with a NUL in it.
pub(crate) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// For `IN (...)` or `VALUES`. An empty list is one that nothing is in.
pub(crate) fn list(values: impl IntoIterator<Item: Display>) -> String {
    let mut list = String::new();
    values.into_iter().for_each(|value| write!(list, "{value},").expect("a string grows"));
    if list.pop().is_none() { "NULL".into() } else { list }
}

/// The condition for a row of `items` or `live_tiles` to exist at a time.
pub(crate) fn unexpired(now_ms: u64) -> String {
    format!("(expires = 0 OR expires > {now_ms})")
}

/// The condition for a row to be on one of the tiles.
pub(crate) fn on_tiles<'a>(tiles: impl IntoIterator<Item = &'a Tile>) -> String {
    let tiles = tiles.into_iter().map(|Tile { plane, x, y }| format!("({plane},{x},{y})"));
    format!("(plane, x, y) IN (VALUES {})", list(tiles))
}

pub(crate) fn or_null(value: Option<impl Display>) -> String {
    list(value)
}

/// Ids and versions are kept in signed columns, and a player can name any id.
pub(crate) fn ids<'a>(ids: impl IntoIterator<Item = &'a EntityId>) -> String {
    list(ids.into_iter().map(|id| id.0 as i64))
}

/// For PostgreSQL: takes the one advisory lock that stands for all.
pub(crate) fn lock_all_advisory() -> String {
    format!("SELECT 'locks', COUNT(pg_advisory_xact_lock({ADVISORY_CLASS}, -1))")
}
