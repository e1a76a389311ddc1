//! A game whose hooks take long or never return, for `tests/cluster/stuck_hooks.rs`.

use std::{fs, path::PathBuf, process::ExitCode, time::Duration};

use pampa::{Ctx, EntityId, Game, Kind, Newcomer, Place, Refusal, World};
use serde::Deserialize;

fn main() -> ExitCode {
    pampa::run(Stubborn)
}

struct Stubborn;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    Dawdle,
    /// Changes the public state, and does not save it.
    Mark,
    Hang,
    /// Returns, but only after it has been taken for stuck.
    Oversleep,
    /// Sets the public state, makes an item, and spawns a fixture whose `create` hangs.
    Beget,
    /// Spawns a creature whose timer hangs once this file is empty. Removing the file mends the game.
    Summon(PathBuf),
}

impl Game for Stubborn {
    type Command = Command;
    /// The creature that was summoned.
    type Event = EntityId;
    type Effect = PathBuf;
    /// Whether the timer, `Mark` or `Beget` has run.
    type Public = bool;
    type Private = ();

    fn create(&self, _: &World, newcomer: &Newcomer) -> (bool, ()) {
        // The ids of those that the map placed are small.
        if newcomer.kind == Kind::Fixture && newcomer.id.0 > u32::MAX.into() {
            hang();
        }
        (false, ())
    }

    fn command(&self, ctx: &mut Ctx<Self>, command: Command) -> Result<(), Refusal> {
        match command {
            Command::Dawdle => std::thread::sleep(Duration::from_secs(1)),
            Command::Mark => *ctx.public_mut() = true,
            Command::Hang => hang(),
            Command::Oversleep => std::thread::sleep(Duration::from_secs(6)),
            Command::Beget => {
                *ctx.public_mut() = true;
                ctx.create_item(1, 1, Place::Held(ctx.id()));
                ctx.spawn(Kind::Fixture, 1, ctx.tile());
            }
            Command::Summon(file) => {
                let creature = ctx.spawn(Kind::Creature, 1, ctx.tile());
                ctx.send(creature, file);
                ctx.tell(creature);
            }
        }
        Ok(())
    }

    fn effect(&self, ctx: &mut Ctx<Self>, _: EntityId, file: PathBuf) {
        ctx.after(Duration::from_millis(200), file);
        // So that the next owner would run the timer too.
        ctx.save();
    }

    fn timer(&self, ctx: &mut Ctx<Self>, file: PathBuf) {
        match fs::read(&file) {
            Ok(text) if text.is_empty() => hang(),
            Ok(_) => self.effect(ctx, ctx.id(), file),
            Err(_) => *ctx.public_mut() = true,
        }
    }
}

fn hang() -> ! {
    loop {
        std::hint::spin_loop();
    }
}
