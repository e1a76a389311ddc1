//! Runs a folder's `tests/`, each test in a world of its own and in virtual time.

mod world;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_rules::host::Rules;
use pampa_scripts::{
    Read, ScriptError, Signature,
    mlua::{self, Function, Lua, Value},
    runtime::{self, Globals, Limits, Lint, Names, Sandbox},
};
use pampa_testkit::{Area, Stage};
use pampa_world::{Placement, World};
use serde_json::Value as Json;

use self::world::{Methods, TestWorld};
use crate::Error;

/// Time has no limit, as it passes in the world that a test drives.
const LIMITS: Limits = Limits { steps: 10_000_000, cpu: Duration::MAX };
/// Each takes real time, so an endless loop round one would take hours to use up the steps.
const MOST_CALLS: u32 = 10_000;
const DECLARATIONS: &str =
    "--- Adds a test. It passes unless it, or any script meanwhile, has an error.
declare function test(name: string, run: (world: World) -> ()): ()
--- Fails unless the two are the same. Tables are compared by what they hold.
declare function expect(found: any, wanted: any): ()
";

/// What came of one test.
#[derive(Debug)]
pub struct Outcome {
    pub name: String,
    /// It begins with the file and the line.
    pub error: Option<String>,
}

type Tests = Vec<(String, Function)>;

/// The type definitions of what tests can call.
pub fn test_types() -> String {
    let methods = Signature::table(Methods::new().0.iter().map(|it| &it.0), Some("World"));
    format!(
        "\n--- For `tests/` only: a running world. Time passes only in its methods: about 0.15 s in each that acts.\nexport type World = {methods}{DECLARATIONS}"
    )
}

/// Finds the mistakes in the tests, and runs none.
pub(crate) fn load(
    world: &World,
    sources: &BTreeMap<String, String>,
) -> Result<(Sandbox, Tests), Error> {
    let sandbox = sandbox(world).map_err(|error| Error::Mistake(error.to_string()))?;
    let (mut tests, methods) = (Tests::new(), Methods::new());
    let loaded = runtime::load(&sandbox, sources, || {
        tests = sandbox.lua.remove_app_data().expect("the files were adding tests");
        tests.iter().map(|(_, test)| test.clone()).collect()
    });
    let lint = Lint {
        sandbox: &sandbox,
        object: "world",
        methods: methods.0.iter().map(|it| &it.0).collect(),
        is_attached: &|_, _| true,
    };
    loaded.and_then(|()| lint.check(sources)).map_err(|ScriptError(text)| Error::Mistake(text))?;
    Ok((sandbox, tests))
}

pub(crate) fn run(
    world: &World,
    placements: &[Placement],
    rules: &Rules,
    sources: &BTreeMap<String, String>,
    filter: &str,
    ended: &mut dyn FnMut(&Outcome),
) -> Result<Vec<Outcome>, Error> {
    let ((sandbox, tests), methods) = (load(world, sources)?, Methods::new());
    let mut stage = Stage::new(world.clone(), placements.to_vec());
    // So that tests cross a shard's border, in any world with more than one region.
    stage.split_off(Area::new(world.start, 1, 1));
    let world = Arc::new(world.clone());
    let is_meant = |(name, test): &(String, Function)| {
        name.contains(filter) || test.info().short_src.is_some_and(|file| file.contains(filter))
    };
    let run = |(name, test): (String, Function)| {
        let (mut running, mut calls) = (None, 0..MOST_CALLS);
        let mut dispatch = |index: usize, lua: &Lua, arguments| {
            let endless =
                || format!("a test can call `world` {MOST_CALLS} times: does a loop never end?");
            calls.next().ok_or_else(endless)?;
            methods.0[index].1(
                running.get_or_insert_with(|| TestWorld::start(&stage, rules, world.clone())),
                lua,
                arguments,
            )
        };
        sandbox.allow(LIMITS);
        // The harness panics at whatever goes wrong, and that is the test's error and no news for the log.
        let outcome = pampa_telemetry::contain(|| {
            sandbox.with(&mut dispatch, || test.call::<()>(&sandbox.object))
        });
        let outcome = outcome.unwrap_or_else(|panic| Err(mlua::Error::runtime(panic.text)));
        Outcome { name, error: outcome.err().map(|error| ScriptError::new(&error, Some(&test)).0) }
    };
    Ok(tests.into_iter().filter(is_meant).map(run).inspect(ended).collect())
}

fn sandbox(world: &World) -> mlua::Result<Sandbox> {
    let sandbox = Sandbox::new("world", Methods::new().0.iter().map(|it| it.0.name))?;
    let (lua, globals) = (&sandbox.lua, &sandbox.globals);
    Globals::new().install(lua, globals, &Arc::new(Names::new(world)))?;
    lua.set_app_data(Tests::new());
    globals.set("test", lua.create_function(add)?)?;
    globals.set("expect", lua.create_function(expect)?)?;
    Ok(sandbox)
}

fn add(lua: &Lua, test: (String, Function)) -> mlua::Result<()> {
    let mut tests = lua
        .app_data_mut::<Tests>()
        .ok_or_else(|| mlua::Error::runtime("a test cannot add a test"))?;
    tests.push(test);
    Ok(())
}

fn expect(_: &Lua, (found, wanted): (Value, Value)) -> mlua::Result<()> {
    let (found, wanted) = (Json::read(found)?, Json::read(wanted)?);
    let show = |json: &Json| if json.is_null() { "nil".into() } else { json.to_string() };
    match found == wanted {
        true => Ok(()),
        false => Err(mlua::Error::runtime(format!(
            "expected {}, but found {}",
            show(&wanted),
            show(&found)
        ))),
    }
}
