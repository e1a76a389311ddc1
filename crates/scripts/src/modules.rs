//! Runs each file once, lets it `require` the others, and then freezes all that they made.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use mlua::{Error, Function, Lua, Result, Table, Value, chunk::ChunkMode};

use crate::{error::ScriptError, freeze::freeze, meter::Limits, sandbox::Sandbox};

struct Modules {
    sources: BTreeMap<String, String>,
    globals: Table,
    /// What each returned. `None` while it runs.
    loaded: Mutex<BTreeMap<String, Option<Value>>>,
}

/// Seals the sandbox, and runs the files in the order of their paths. `attached` then gives the functions that they have registered.
pub fn load(
    sandbox: &Sandbox,
    sources: &BTreeMap<String, String>,
    attached: impl FnOnce() -> Vec<Function>,
) -> std::result::Result<(), ScriptError> {
    let (lua, located) = (&sandbox.lua, |error| ScriptError::new(&error, None));
    let modules = Arc::new(Modules {
        sources: sources.clone(),
        globals: sandbox.globals.clone(),
        loaded: Mutex::default(),
    });
    add_require(sandbox, modules.clone()).and_then(|()| sandbox.seal()).map_err(located)?;
    let mut made = Vec::new();
    for path in sources.keys() {
        sandbox.allow(Limits::LOAD);
        made.push(modules.run(lua, path).map_err(|error| match located(error) {
            ScriptError(text) if !text.contains(".luau:") => {
                ScriptError(format!("{path}:1: {text}"))
            }
            error => error,
        })?);
    }
    made.extend(attached().into_iter().map(Value::Function));
    freeze(lua, made).and_then(|()| sandbox.tidy()).map_err(located)
}

fn add_require(sandbox: &Sandbox, modules: Arc<Modules>) -> Result<()> {
    let require = move |lua: &Lua, name: String| {
        let caller =
            lua.inspect_stack(1, |frame| frame.source().source.map(String::from)).flatten();
        modules.run(lua, &modules.find(caller.unwrap_or_default().trim_start_matches('@'), &name)?)
    };
    sandbox.globals.set("require", sandbox.lua.create_function(require)?)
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
        let chunk =
            lua.load(&self.sources[path]).set_name(format!("@{path}")).set_mode(ChunkMode::Text);
        let value: Value = chunk.set_environment(self.globals.clone()).call(())?;
        self.loaded().insert(path.into(), Some(value.clone()));
        Ok(value)
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Option<Value>>> {
        self.loaded.lock().expect("nothing panics while it holds the modules")
    }
}
