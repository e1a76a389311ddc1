//! A Luau machine with no files, network, clock or chance.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, MutexGuard},
};

use mlua::{Error, Function, Lua, MultiValue, Result, Table, Value, VmState};

use crate::{
    error::{self, Stop},
    meter::{Limits, Meter},
};

/// All that is left of Luau's own globals. With no `pcall`, an error always ends its hook.
const KEPT: [&str; 22] = [
    "assert",
    "bit32",
    "error",
    "getmetatable",
    "ipairs",
    "math",
    "next",
    "pairs",
    "rawequal",
    "rawget",
    "rawlen",
    "rawset",
    "select",
    "setmetatable",
    "string",
    "table",
    "tonumber",
    "tostring",
    "type",
    "typeof",
    "unpack",
    "utf8",
];
pub(crate) const NO_CHANCE: &str = "a script has no chance of its own: use ctx:random";
/// What may be in use besides the loaded scripts.
const MEMORY: usize = 32 << 20;
const LONGEST_PRINT: usize = 1000;

/// Methods call whatever is in the slot, which lives only as long as one run does.
const METHODS: &str = r#"
    local slot, object, name, names = ...
    for index, method in names do
        object[method] = function(self, ...)
            if self ~= object then error(`write {name}:{method}, with a colon`, 2) end
            return slot[1](index - 1, ...)
        end
    end
    setmetatable(object, { __metatable = false, __index = function(_, key)
        error(`{name} has no method {key}`, 2)
    end })
    slot[1] = function() error(`{name} cannot be used here`, 3) end
"#;

/// Runs the method of the given index.
pub type Dispatch<'a> = dyn FnMut(usize, &Lua, MultiValue) -> std::result::Result<Value, Stop> + 'a;

/// A machine whose scripts can reach only its globals, and the methods of one object.
pub struct Sandbox {
    pub lua: Lua,
    /// Add to these before [`seal`](Self::seal).
    pub globals: Table,
    /// Such as `ctx`.
    pub object: Table,
    slot: Table,
    meter: Arc<Mutex<Meter>>,
}

/// Puts back the dispatch of the run round this one, also after a panic.
struct Outer<'a>(&'a Table, Value);

impl Sandbox {
    /// The object is called `name` in errors.
    pub fn new<'a>(name: &str, methods: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let lua = Lua::new();
        let (globals, object, slot) = (lua.globals(), lua.create_table()?, lua.create_table()?);
        // From the machine's own globals, as Luau binds a script to those when it loads.
        let all = globals.pairs().collect::<Result<Vec<(String, Value)>>>()?;
        all.into_iter()
            .filter(|(name, _)| !KEPT.contains(&name.as_str()))
            .try_for_each(|(name, _)| globals.raw_remove(name))?;
        let math: Table = globals.get("math")?;
        for chance in ["random", "randomseed"] {
            math.set(
                chance,
                lua.create_function(|_, ()| Err::<(), _>(Error::runtime(NO_CHANCE)))?,
            )?;
        }
        globals.set("print", lua.create_function(print)?)?;
        let names = lua.create_sequence_from(methods)?;
        lua.load(METHODS).set_name("=pampa").call::<()>((&slot, &object, name, names))?;
        object.set_readonly(true);

        let meter = Arc::new(Mutex::new(Meter::new(Limits::LOAD)));
        let shared = meter.clone();
        lua.set_interrupt(move |lua| {
            if lock(&shared).step() { Ok(VmState::Continue) } else { Err(too_long(lua)) }
        });
        lua.set_memory_limit(4 * MEMORY)?;
        Ok(Self { lua, globals, object, slot, meter })
    }

    /// From now on no global can be set, and reading one that does not exist is an error.
    pub fn seal(&self) -> Result<()> {
        let refuse = |text: fn(&str) -> String| {
            self.lua.create_function(move |_, (_, name): (Value, String)| {
                Err::<(), _>(Error::runtime(text(&name)))
            })
        };
        let guards = [("__index", refuse(unknown)?), ("__newindex", refuse(error::global)?)];
        self.globals.set_metatable(Some(self.lua.create_table_from(guards)?))?;
        self.lua.sandbox(true)
    }

    /// Frees what is no longer used, and bounds the memory by what is.
    pub fn tidy(&self) -> Result<()> {
        self.lua.gc_collect()?;
        // The collector lets the heap double before it begins.
        self.lua.set_memory_limit(3 * self.lua.used_memory() + MEMORY).map(drop)
    }

    pub fn allow(&self, limits: Limits) {
        *lock(&self.meter) = Meter::new(limits);
    }

    /// Runs `body`, in which the object's methods go to `dispatch`. No other thread runs a script meanwhile.
    ///
    /// A panic in a method becomes the script's error, as it is the script that passed a limit.
    pub fn with<T>(&self, dispatch: &mut Dispatch, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.lua.scope(|scope| {
            let function: Function = scope.create_function_mut(|lua, (index, arguments)| {
                let outcome = catch_unwind(AssertUnwindSafe(|| dispatch(index, lua, arguments)));
                outcome
                    .map_err(|panic| {
                        let made = panic.downcast_ref::<String>().map(String::as_str);
                        match panic.downcast_ref::<&str>().copied().or(made) {
                            Some(text) => Error::runtime(text),
                            None => resume_unwind(panic),
                        }
                    })?
                    .map_err(|stop| stop.0)
            })?;
            let _outer = Outer(&self.slot, self.slot.raw_get(1)?);
            self.slot.raw_set(1, function)?;
            body()
        })
    }
}

impl Drop for Outer<'_> {
    fn drop(&mut self) {
        _ = self.0.raw_set(1, &self.1);
    }
}

pub(crate) fn unknown(name: &str) -> String {
    match name {
        "os" | "io" | "debug" => format!(
            "a script has no `{name}`: all that it can know comes from ctx, as ctx:now() does"
        ),
        "pcall" | "xpcall" | "coroutine" => {
            format!("a script has no `{name}`: a hook runs to its end, or is undone")
        }
        _ => format!("`{name}` is not defined"),
    }
}

/// With its place, which an interrupt's error lacks.
fn too_long(lua: &Lua) -> Error {
    let place = |frame: &mlua::debug::Debug| {
        let file = frame.source().source?.strip_prefix('@')?.to_owned();
        Some(format!("{file}:{}: ", frame.current_line()?))
    };
    let place = (0..).map_while(|level| lua.inspect_stack(level, place)).flatten().next();
    Error::runtime(place.unwrap_or_default() + "it runs for too long: does a loop never end?")
}

fn print(_: &Lua, values: MultiValue) -> Result<()> {
    let mut text = String::new();
    for value in &values {
        if text.len() < LONGEST_PRINT {
            text.extend(value.to_string()?.chars().take(LONGEST_PRINT).chain([' ']));
        }
    }
    tracing::info!(text = text.trim_end(), "a script printed");
    Ok(())
}

fn lock(meter: &Mutex<Meter>) -> MutexGuard<'_, Meter> {
    meter.lock().expect("nothing panics while it holds the meter")
}
