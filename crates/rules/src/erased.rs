//! A game behind a trait object, so that the shard is compiled once and not for each game.

use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use pampa_proto::shard::Carried;
use pampa_world::{Tile, World};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Ctx, Game, Newcomer, Refusal,
    call::{Call, Cause, Outcome},
};

pub(crate) const PUBLIC_LIMIT: usize = 4 << 10;
pub(crate) const PRIVATE_LIMIT: usize = 64 << 10;

/// Any [`Game`], ready to give to a shard. Clones share the game.
#[derive(Clone)]
pub struct Rules(pub(crate) Arc<dyn Erased>);

impl Rules {
    pub fn new(game: impl Game) -> Self {
        Self(Arc::new(game))
    }

    /// Runs [`Game::load`].
    pub fn load(&self, world: &World) -> Result<(), String> {
        self.0.load(world)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rules")
    }
}

/// A game's constants.
#[derive(Clone, Copy)]
pub(crate) struct Constants {
    pub state_version: u32,
    pub creatures_sleep: bool,
    pub ground_lifetime: Option<Duration>,
}

pub(crate) trait Erased: Send + Sync {
    fn load(&self, world: &World) -> Result<(), String>;
    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal>;
    fn can_enter(&self, call: Call, tile: Tile) -> bool;
    /// Makes the state of a newcomer, or migrates and checks saved state.
    fn prepare(&self, world: &World, who: &Newcomer, carried: &mut Carried) -> Result<(), String>;
    fn sheet(&self, private: &[u8]) -> Bytes;
    fn constants(&self) -> Constants;
}

impl<G: Game> Erased for G {
    fn load(&self, world: &World) -> Result<(), String> {
        Game::load(self, world)
    }

    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal> {
        let mut ctx = Ctx::new(self, call);
        match cause {
            Cause::Enter => self.enter(&mut ctx),
            Cause::Leave => self.leave(&mut ctx),
            Cause::Command { payload, .. } => self.command(&mut ctx, read(payload)?)?,
            Cause::Stepped => self.stepped(&mut ctx),
            Cause::TeleportFailed(to) => self.teleport_failed(&mut ctx, *to),
            Cause::Turn => ctx.outcome.next_turn = self.turn(&mut ctx),
            Cause::Effect { from, payload } => self.effect(&mut ctx, *from, read(payload)?),
            Cause::Undelivered(payload, why) => {
                ctx.bounce = Some(*why);
                self.undelivered(&mut ctx, read(payload)?);
            }
            Cause::Undone(failure) => {
                let undone = failure.describe(|payload| read(payload).ok());
                ctx.outcome.recovery = Some(self.undone(&mut ctx, undone));
            }
            Cause::Timer(payload) => self.timer(&mut ctx, read(payload)?),
            Cause::InventoryChanged => self.inventory_changed(&mut ctx),
        }
        Ok(ctx.finish())
    }

    fn can_enter(&self, call: Call, tile: Tile) -> bool {
        Game::can_enter(self, &Ctx::new(self, call), tile)
    }

    fn prepare(&self, world: &World, who: &Newcomer, carried: &mut Carried) -> Result<(), String> {
        let (found, known) = (carried.state_version, G::STATE_VERSION);
        let unreadable = |error: serde_json::Error| format!("state of version {found}: {error}");
        let (public, private): (G::Public, G::Private) = if carried.public.is_empty() {
            self.create(world, who)
        } else if found > known {
            return Err(format!("its state has version {found}, but the game knows only {known}"));
        } else {
            let mut public: Value = serde_json::from_slice(&carried.public).map_err(unreadable)?;
            let mut private: Value =
                serde_json::from_slice(&carried.private).map_err(unreadable)?;
            for from in found..known {
                self.migrate(from, &mut public, &mut private)?;
            }
            let public = serde_json::from_value(public).map_err(unreadable)?;
            (public, serde_json::from_value(private).map_err(unreadable)?)
        };
        carried.public = write("public state", &public, PUBLIC_LIMIT);
        carried.private = write("private state", &private, PRIVATE_LIMIT);
        carried.state_version = known;
        Ok(())
    }

    fn sheet(&self, private: &[u8]) -> Bytes {
        let sheet = read(private).map(|private| Game::sheet(self, &private)).unwrap_or_default();
        write("sheet", &sheet, PRIVATE_LIMIT)
    }

    fn constants(&self) -> Constants {
        Constants {
            state_version: G::STATE_VERSION,
            creatures_sleep: G::CREATURES_SLEEP,
            ground_lifetime: G::GROUND_LIFETIME,
        }
    }
}

fn read<T: DeserializeOwned>(json: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(json).map_err(|_| "malformed".into())
}

/// Panics over the limit, which costs the hook that is running and nothing else.
pub(crate) fn write(what: &str, value: &impl Serialize, limit: usize) -> Bytes {
    let json = serde_json::to_vec(value).unwrap_or_else(|error| panic!("the {what}: {error}"));
    assert!(json.len() <= limit, "the {what} is {} bytes, over the limit of {limit}", json.len());
    json.into()
}
