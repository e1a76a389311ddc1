//! An entity's state as tables that a hook changes, and that are stored when it ends.

use std::collections::BTreeMap;

use mlua::{Error, Function, Lua, Result, Table, Value};
use pampa_rules::Ctx;
use serde_json::Value as Json;

use crate::{
    binding::about,
    host::Host,
    json::{from_json, to_json},
};

/// These leave room for the game's own state.
const PRIVATE_LIMIT: usize = 32 << 10;
const PUBLIC_LIMIT: usize = 2 << 10;

/// Kept as the machine's app data.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    /// The release's.
    pub version: u32,
    /// By the version that each leads to.
    pub migrations: BTreeMap<u32, Function>,
    /// The private and the public one, if this hook has asked for them.
    open: [Option<Table>; 2],
}

pub(crate) fn private<G: Host>(lua: &Lua, ctx: &Ctx<G>) -> Result<Table> {
    if let Some(table) = tables(lua).open[0].clone() {
        return Ok(table);
    }
    let (stored, version) = (G::state(ctx.private()), tables(lua).version);
    if stored.version > version {
        let found = stored.version;
        return Err(Error::runtime(format!(
            "the entity's state has version {found}, but this release knows only {version}"
        )));
    }
    let table = open(lua, 0, &stored.data)?;
    if (1..version).contains(&stored.version) {
        let migrations = Vec::from_iter(
            tables(lua).migrations.range(stored.version + 1..).map(|it| it.1.clone()),
        );
        let shown = open(lua, 1, G::shown(ctx.public()))?;
        migrations.iter().try_for_each(|migrate| migrate.call::<()>((&table, &shown)))?;
    }
    Ok(table)
}

pub(crate) fn public<G: Host>(lua: &Lua, ctx: &Ctx<G>) -> Result<Table> {
    // The version is in the private state.
    private(lua, ctx)?;
    let known = tables(lua).open[1].clone();
    known.map_or_else(|| open(lua, 1, G::shown(ctx.public())), Ok)
}

/// Puts the tables into the entity's state, if they have changed.
pub(crate) fn store<G: Host>(lua: &Lua, ctx: &mut Ctx<G>) -> Result<()> {
    let ([private, public], version) = (forget(lua), tables(lua).version);
    let Some(private) = private else { return Ok(()) };
    let data = data(private, PRIVATE_LIMIT).map_err(|error| about("ctx:state()", error))?;
    if let Some(public) = public {
        let shown =
            self::data(public, PUBLIC_LIMIT).map_err(|error| about("ctx:public_state()", error))?;
        if *G::shown(ctx.public()) != shown {
            *G::shown_mut(ctx.public_mut()) = shown;
        }
    }
    let is_empty = data.is_null() && G::shown(ctx.public()).is_null();
    let (stored, version) = (G::state(ctx.private()), if is_empty { 0 } else { version });
    if (stored.version, &stored.data) != (version, &data) {
        let state = G::state_mut(ctx.private_mut());
        (state.version, state.data) = (version, data);
    }
    Ok(())
}

/// For a handler that can only read, whose changes would be lost.
pub(crate) fn check_unchanged<G: Host>(lua: &Lua, ctx: &Ctx<G>) -> Result<()> {
    let (state, version) = (G::state(ctx.private()), tables(lua).version);
    let is_migrated = (1..version).contains(&state.version);
    for (table, stored) in forget(lua).into_iter().zip([&state.data, G::shown(ctx.public())]) {
        if let Some(table) = table.filter(|_| !is_migrated)
            && data(table, PRIVATE_LIMIT)? != *stored
        {
            return Err(Error::runtime("this handler can only read, so it cannot change state"));
        }
    }
    Ok(())
}

/// The private state of an entity that a script makes.
pub(crate) fn first<G: Host>(lua: &Lua, table: Option<Table>) -> Result<G::Private> {
    let mut private = G::Private::default();
    if let Some(table) = table {
        let state = G::state_mut(&mut private);
        (state.version, state.data) = (
            tables(lua).version,
            data(table, PRIVATE_LIMIT).map_err(|error| about("the state", error))?,
        );
    }
    Ok(private)
}

pub(crate) fn forget(lua: &Lua) -> [Option<Table>; 2] {
    std::mem::take(&mut tables(lua).open)
}

pub(crate) fn tables(lua: &Lua) -> mlua::AppDataRefMut<'_, Tables> {
    lua.app_data_mut().expect("the machine has its tables")
}

fn open(lua: &Lua, index: usize, json: &Json) -> Result<Table> {
    let table = from_json(lua, json)?.as_table().cloned().map_or_else(|| lua.create_table(), Ok)?;
    tables(lua).open[index] = Some(table.clone());
    Ok(table)
}

/// `null` for an empty table, so that an entity pays nothing for one.
fn data(table: Table, limit: usize) -> Result<Json> {
    if table.is_empty() { Ok(Json::Null) } else { to_json(&Value::Table(table), limit) }
}
