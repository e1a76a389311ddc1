//! Scripts in a game that is nothing else, played through the harness on four shards.

mod api;
mod checks;
mod game;
mod limits;
mod releases;

use std::time::Duration;

use game::Scripted;
use pampa_rules::{EntityId, Release, Tile};
use pampa_testkit::{Harness, Stage};
use serde_json::{Value, json};

type World = Harness<Scripted>;

const APPLE: u32 = 1;
const RAT: u32 = 1;
/// Two tiles side by side, on different shards.
const WEST: Tile = Tile::new(0, 99, 50);
const EAST: Tile = Tile::new(0, 100, 50);
const LISTENER: &str = "on.enter(function(ctx) ctx:join_channel('errors') end)";

fn stage() -> Stage {
    let mut stage = Stage::with_borders_at(100, 100);
    stage.define_object(APPLE, "name=Red Apple, key=apple").define_creature(RAT, "name=Rat");
    stage.allows_panics = true;
    stage
}

fn release(script: &str) -> Release {
    let scripts = [("scripts/listen.luau", LISTENER), ("scripts/main.luau", script)];
    Release {
        number: 0,
        state_version: 1,
        scripts: scripts.map(|(path, text)| (path.into(), text.into())).into(),
    }
}

/// Ana stands at a shard border, and hears of errors.
fn start_on(stage: &Stage, release: &Release) -> (World, EntityId) {
    let mut world = stage.start(Scripted::default());
    world.publish(release).unwrap();
    let ana = world.join("Ana", WEST);
    (world, ana)
}

fn start(script: &str) -> (World, EntityId) {
    start_on(&stage(), &release(script))
}

fn send(world: &mut World, player: EntityId, name: &str) -> Result<(), String> {
    world.command(player, json!({"type": name}))
}

/// The error of a command whose body, on line 2, is `code`. It is not checked first.
#[track_caller]
fn error_of(code: &str) -> String {
    let script = format!(
        "local kept = {{ list = {{}} }} on.command('go', function(ctx)\n{code}\nend)\non.command('fine', function() end)"
    );
    let (mut world, ana) = start_on(&stage(), &Release { number: 1, ..release(&script) });
    assert_eq!(send(&mut world, ana, "go"), Err("failed".into()), "{code}");
    assert_eq!(send(&mut world, ana, "fine"), Ok(()), "after {code}");
    let told = world.told(ana);
    assert_eq!(told.len(), 1, "{told:?}");
    told[0]["text"].as_str().unwrap().into()
}

#[track_caller]
fn assert_has(text: &str, start: &str, part: &str) {
    assert!(
        text.starts_with(start) && text.contains(part),
        "{text:?} should begin with {start:?} and hold {part:?}"
    );
}
