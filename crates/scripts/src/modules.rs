//! Runs each file once, lets it `require` the others, and then freezes all that they made.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use mlua::{Error, Lua, Result, Table, Value, chunk::ChunkMode};

use crate::{error::ScriptError, meter::Limits, sandbox::Sandbox, syntax};

const KEEP: &str = "__pampa_keep";

struct Modules {
    sources: BTreeMap<String, String>,
    globals: Table,
    /// What each returned. `None` while it runs.
    loaded: Mutex<BTreeMap<String, Option<Value>>>,
}

/// Seals the sandbox, and runs the files in the order of their paths.
pub fn load(
    sandbox: &Sandbox,
    sources: &BTreeMap<String, String>,
) -> std::result::Result<(), ScriptError> {
    let (lua, located) = (&sandbox.lua, |error| ScriptError::new(&error, None));
    let modules = Arc::new(Modules {
        sources: sources.clone(),
        globals: sandbox.globals.clone(),
        loaded: Mutex::default(),
    });
    let kept = add_globals(sandbox, modules.clone()).map_err(located)?;
    for path in sources.keys() {
        sandbox.allow(Limits::LOAD);
        modules.run(lua, path).and_then(|value| kept.raw_push(value)).map_err(
            |error| match located(error) {
                ScriptError(text) if !text.contains(".luau:") => {
                    ScriptError(format!("{path}:1: {text}"))
                }
                error => error,
            },
        )?;
    }
    freeze(kept).and_then(|()| sandbox.tidy()).map_err(located)
}

/// Returns the table that gathers the files' top-level variables.
fn add_globals(sandbox: &Sandbox, modules: Arc<Modules>) -> Result<Table> {
    let (lua, kept) = (&sandbox.lua, sandbox.lua.create_table()?);
    let shared = kept.clone();
    sandbox
        .globals
        .set(KEEP, lua.create_function(move |_, locals: Table| shared.raw_push(locals))?)?;
    let require = move |lua: &Lua, name: String| {
        let caller =
            lua.inspect_stack(1, |frame| frame.source().source.map(String::from)).flatten();
        modules.run(lua, &modules.find(caller.unwrap_or_default().trim_start_matches('@'), &name)?)
    };
    sandbox.globals.set("require", lua.create_function(require)?)?;
    sandbox.seal().map(|()| kept)
}

impl Modules {
    /// The file that `caller` means by `name`. As on Windows, letter case does not matter.
    fn find(&self, caller: &str, name: &str) -> Result<String> {
        let mut parts = Vec::from_iter(caller.split('/'));
        parts.pop();
        for part in name.split('/').filter(|&part| part != ".") {
            match part {
                ".." => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        let wanted = format!("{}.luau", parts.join("/").trim_end_matches(".luau"));
        let found = self.sources.keys().find(|path| path.to_lowercase() == wanted.to_lowercase());
        found.cloned().ok_or_else(|| Error::runtime(format!("there is no {wanted} to require")))
    }

    fn run(&self, lua: &Lua, path: &str) -> Result<Value> {
        if let Some(known) = self.loaded().get(path) {
            return known.clone().ok_or_else(|| {
                Error::runtime(format!("{path} requires itself, perhaps through other files"))
            });
        }
        self.loaded().insert(path.into(), None);
        let compile = |source: &str| {
            let chunk = lua.load(source).set_name(format!("@{path}")).set_mode(ChunkMode::Text);
            chunk.set_environment(self.globals.clone()).into_function()
        };
        // First as it was written, so that an error quotes nothing else.
        compile(&self.sources[path])?;
        let value: Value = compile(&syntax::showing_locals(&self.sources[path], KEEP))?.call(())?;
        self.loaded().insert(path.into(), Some(value.clone()));
        Ok(value)
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Option<Value>>> {
        self.loaded.lock().expect("nothing panics while it holds the modules")
    }
}

/// A table that one hook changed would differ from shard to shard.
fn freeze(root: Table) -> Result<()> {
    let (mut seen, mut waiting) = (HashSet::new(), vec![root]);
    while let Some(table) = waiting.pop() {
        if seen.insert(table.to_pointer()) {
            table.set_readonly(true);
            waiting.extend(table.metatable());
            table.for_each(|key: Value, value: Value| {
                waiting.extend([key, value].iter().filter_map(Value::as_table).cloned());
                Ok(())
            })?;
        }
    }
    Ok(())
}
