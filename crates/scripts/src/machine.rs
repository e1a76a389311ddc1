//! One release's scripts, loaded, and the running of their handlers.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use mlua::{Error, Function, Lua, MultiValue, Result, Value};
use pampa_rules::{Ctx, Release, World};

use crate::{
    api::{Api, Method},
    binding::{Arguments, about},
    error::{ScriptError, Stop},
    handlers::{Attached, Inputs, Key, Point, Subject},
    host::Host,
    lint::Lint,
    meter::Limits,
    modules,
    names::{Globals, Names, Numbers},
    sandbox::Sandbox,
    state::{self, Tables},
    value::Read,
};

pub(crate) const MIGRATE: &str = "--- Brings an entity's state to this `state_version` from the one before, when a hook first reads it.
declare function migrate(version: number, migration: (state: any, public_state: any) -> ()): ()\n";
/// Calls that change something. Each holds memory until the hook ends.
const ACT_LIMIT: u32 = 2000;
/// Handlers that run inside each other, as `on.level` does inside `ctx:give_xp`.
const DEEPEST: u32 = 8;

pub(crate) struct Machine<G: Host> {
    sandbox: Sandbox,
    api: Api<G>,
    pub attached: Attached,
    /// How many handlers are running, each called by the one before through a method.
    depth: AtomicU32,
}

/// The `Ctx` of a hook, which in `can_enter` can only be read.
pub(crate) enum Access<'c, 'a, G: Host> {
    Read(&'c Ctx<'a, G>),
    Write(&'c mut Ctx<'a, G>),
}

/// An error, and the function that was running.
pub(crate) type Failure = (Error, Function);

struct Nesting<'a>(&'a AtomicU32);

impl<G: Host> Machine<G> {
    pub fn load(
        api: Api<G>,
        world: &World,
        release: &Release,
    ) -> std::result::Result<Self, ScriptError> {
        let sandbox =
            Self::sandbox(&api, world, release).map_err(|error| ScriptError::new(&error, None))?;
        let (lua, mut attached) = (&sandbox.lua, Attached::default());
        modules::load(&sandbox, &release.scripts, || {
            attached = lua.remove_app_data().expect("the scripts were attaching");
            attached.functions().chain(state::tables(lua).migrations.values()).cloned().collect()
        })?;
        // What has been published must go on loading, however strict a later check is.
        if release.number == 0 {
            let (methods, is_attached) =
                (api.methods.iter().map(|it| &it.0).collect(), |name: &str, word: &str| {
                    attached.has_word(name, word)
                });
            Lint { sandbox: &sandbox, object: "ctx", methods, is_attached: &is_attached }
                .check(&release.scripts)?;
        }
        Ok(Self { sandbox, api, attached, depth: AtomicU32::new(0) })
    }

    fn sandbox(api: &Api<G>, world: &World, release: &Release) -> Result<Sandbox> {
        let sandbox = Sandbox::new("ctx", api.methods.iter().map(|(signature, _)| signature.name))?;
        let (lua, names) = (&sandbox.lua, Arc::new(Names::new(world)));
        lua.set_app_data(Attached::default());
        lua.set_app_data(Tables::default());
        state::tables(lua).version = release.state_version;
        Globals::new().install(lua, &sandbox.globals, &names)?;
        sandbox.globals.set("migrate", lua.create_function(add_migration)?)?;
        let zones = Arc::new(Vec::from_iter(
            world.zones.iter().map(|zone| zone.properties.name().to_lowercase()),
        ));
        for name in ["on", "formula"] {
            let table = lua.create_table()?;
            for &(_, point) in api.handlers.iter().filter(|(_, point)| point.table == name) {
                let (names, zones) = (names.clone(), zones.clone());
                let is_taken = if point.name == "command" && release.number == 0 {
                    G::has_command
                } else {
                    |_: &str| false
                };
                table.set(
                    point.name,
                    lua.create_function(move |lua, given| {
                        attach(lua, &point, (&names, &zones), is_taken, given)
                    })?,
                )?;
            }
            let lacks = lua.create_function(move |_, (_, key): (Value, String)| {
                Err::<(), _>(Error::runtime(format!(
                    "there is no {name}.{key}: pampa.d.luau lists all"
                )))
            })?;
            table.set_metatable(Some(lua.create_table_from([("__index", lacks)])?))?;
            sandbox.globals.set(name, table)?;
        }
        Ok(sandbox)
    }

    /// Runs all `functions`, or if a result is wanted, until one gives it.
    pub fn run<A: Inputs, R: Read>(
        &self,
        mut access: Access<G>,
        functions: &[Function],
        inputs: impl FnOnce(&Lua) -> Result<A>,
    ) -> std::result::Result<R, Failure> {
        let (lua, mut running, mut acts) = (&self.sandbox.lua, &functions[0], 0);
        // The scope keeps other threads out until the state is stored.
        let outcome = lua.scope(|_| {
            let (depth, _nesting) = (self.depth.fetch_add(1, Relaxed), Nesting(&self.depth));
            if depth == DEEPEST {
                return Err(Error::runtime("handlers call each other without end"));
            }
            let is_outermost = depth == 0;
            if is_outermost {
                self.sandbox.allow(Limits::HOOK);
                state::forget(lua);
            }
            let mut inputs = inputs(lua)?.write(lua)?;
            inputs.push_front(Value::Table(self.sandbox.object.clone()));
            let mut result = Value::Nil;
            for function in functions {
                running = function;
                let mut dispatch = |index: usize, lua: &Lua, arguments| {
                    self.dispatch(&mut access, &mut acts, index, lua, arguments)
                };
                result = self.sandbox.with(&mut dispatch, || function.call(inputs.clone()))?;
                // After each, so that an error names the function that made the state wrong.
                match &mut access {
                    _ if !is_outermost => {}
                    Access::Write(ctx) => state::store(lua, ctx)?,
                    Access::Read(ctx) => state::check_unchanged(lua, ctx)?,
                }
                if !result.is_nil() && size_of::<R>() > 0 {
                    break;
                }
            }
            R::read(result).map_err(|error| about("what the function returns", error))
        });
        outcome.map_err(|error| {
            if matches!(error, Error::MemoryError(_)) || lua.used_memory() > 8 << 20 {
                _ = lua.gc_collect();
            }
            (error, running.clone())
        })
    }

    fn dispatch(
        &self,
        access: &mut Access<G>,
        acts: &mut u32,
        index: usize,
        lua: &Lua,
        arguments: MultiValue,
    ) -> std::result::Result<Value, Stop> {
        match (&self.api.methods[index], access) {
            ((_, Method::Reads(method)), Access::Read(ctx)) => method(ctx, lua, arguments),
            ((_, Method::Reads(method)), Access::Write(ctx)) => method(ctx, lua, arguments),
            ((signature, Method::Acts(_)), Access::Read(_)) => {
                Err(format!("this handler can only read, so it cannot call {}", signature.name)
                    .into())
            }
            (_, Access::Write(_)) if *acts == ACT_LIMIT => {
                Err(format!("a hook can ask for {ACT_LIMIT} things at most: each call that acts or rolls dice is one").into())
            }
            ((_, Method::Acts(method)), Access::Write(ctx)) => {
                *acts += 1;
                method(ctx, lua, arguments)
            }
        }
    }
}

impl Drop for Nesting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

fn attach(
    lua: &Lua,
    point: &Point,
    (names, zones): (&Names, &[String]),
    is_taken: fn(&str) -> bool,
    given: MultiValue,
) -> Result<()> {
    let (mut arguments, word) = (Arguments(point.name, given), &mut String::new());
    let mut number = |all: &Numbers, what| {
        all.find(&arguments.take::<u32>(what)?.to_string()).map_err(Error::runtime)
    };
    let key = match point.subject {
        Subject::None => ().into(),
        Subject::Creature => Key::Number(number(&names.creatures, "creature")?),
        Subject::Item => Key::Number(number(&names.items, "item")?),
        Subject::Spell => Key::Number(number(&names.spells, "spell")?),
        Subject::Number => Key::Number(arguments.take("number")?),
        Subject::Word => {
            *word = arguments.take("name")?;
            if is_taken(word) {
                return Err(Error::runtime(format!(
                    "the game has its own command {word:?}: choose another name"
                )));
            }
            Key::Word(word)
        }
        Subject::Zone => {
            let name: String = arguments.take("name")?;
            let known = zones.iter().find(|zone| **zone == name.to_lowercase());
            Key::Word(known.ok_or_else(|| Error::runtime(format!("there is no zone {name:?}")))?)
        }
    };
    let function = arguments.take("handler")?;
    attaching(lua)?.add(point, key, function)
}

fn add_migration(lua: &Lua, (version, migration): (u32, Function)) -> Result<()> {
    attaching(lua)?;
    let mut tables = state::tables(lua);
    if !(2..=tables.version).contains(&version)
        || tables.migrations.insert(version, migration).is_some()
    {
        return Err(Error::runtime(
            "each version from 2 to the state_version in game.toml can have one migration",
        ));
    }
    Ok(())
}

fn attaching(lua: &Lua) -> Result<mlua::AppDataRefMut<'_, Attached>> {
    lua.app_data_mut().ok_or_else(|| {
        Error::runtime("a handler is attached at the top of a file, and not in a hook")
    })
}
