//! A game behind a trait object, so that the shard is compiled once and not for each game.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use pampa_proto::shard::SavedState;
use pampa_world::{Letter, Release, Tile, World};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Ctx, Game, Newcomer, Refusal, Template,
    call::{Call, Cause, Outcome},
    ctx::{Unread, checked_tags, is_actor_name},
    json::{PRIVATE_LIMIT, PUBLIC_LIMIT, write},
};

/// Any [`Game`], ready to give to a shard. Clones share the game.
#[derive(Clone)]
pub struct Rules(pub Arc<dyn Erased>);

impl Rules {
    pub fn new(game: impl Game) -> Self {
        Self(Arc::new(Typed(Arc::new(game))))
    }

    /// For tests: the rules of `game`, but an effect with no payload, which no game can send, runs `script`.
    pub fn scripted<G: Game>(
        game: G,
        script: impl Fn(&mut Ctx<G>) + Send + Sync + 'static,
    ) -> Self {
        let game = Arc::new(game);
        Self(Arc::new(Typed(game.clone()))).with_script(game, script)
    }

    /// As [`scripted`](Self::scripted), where `script` reads the state of these rules as that of `game`.
    pub fn with_script<G: Game>(
        self,
        game: Arc<G>,
        script: impl Fn(&mut Ctx<G>) + Send + Sync + 'static,
    ) -> Self {
        let script = move |call: Call| {
            let mut ctx = Ctx::new(&*game, call);
            script(&mut ctx);
            ctx.finish()
        };
        Self(Arc::new(Scripted { rules: self, script: Arc::new(script) }))
    }

    /// Runs [`Game::load`].
    pub fn load(&self, world: &World) -> Result<(), String> {
        self.0.load(world)
    }

    /// The rules that run a release, loaded.
    pub fn with_release(&self, world: &World, release: &Release) -> Result<Self, String> {
        let rules = self.0.with_release(world, release)?.unwrap_or_else(|| self.clone());
        rules.load(world).map(|()| rules)
    }
}

impl<G: Game> From<G> for Rules {
    fn from(game: G) -> Self {
        Self::new(game)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rules")
    }
}

/// A game's constants.
#[derive(Clone, Copy, Debug)]
pub struct Constants {
    pub state_version: u32,
    pub creatures_sleep: bool,
    pub ground_lifetime: Option<Duration>,
    pub lists_online: bool,
    pub characters: u32,
    pub diagonals: bool,
}

pub trait Erased: Send + Sync {
    fn load(&self, world: &World) -> Result<(), String>;
    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal>;
    fn can_enter(&self, call: Call, tile: Tile) -> bool;
    /// Makes the state of a newcomer, or migrates and checks saved state.
    fn prepare(&self, world: &World, who: &Newcomer, saved: &mut SavedState) -> Result<(), String>;
    fn sheet(&self, private: &[u8]) -> Bytes;
    fn constants(&self) -> Constants;
    fn actors(&self) -> Vec<String>;
    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Rules>, String>;
    fn script_types(&self) -> String;
    fn templates(&self) -> Vec<Template>;
    /// The channel to tell of an error, and the event.
    fn report(&self, error: &str) -> Option<(String, Bytes)>;
}

struct Typed<G>(Arc<G>);

impl<G: Game> Typed<G> {
    fn run_hook(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal> {
        let (game, mut ctx) = (&*self.0, Ctx::new(&*self.0, call));
        match cause {
            Cause::Enter => game.enter(&mut ctx),
            Cause::Leave => game.leave(&mut ctx),
            Cause::Command { payload, .. } => game.command(&mut ctx, read(payload)?)?,
            Cause::Stepped => game.stepped(&mut ctx),
            Cause::TeleportFailed(to) => game.teleport_failed(&mut ctx, *to),
            Cause::Turn => ctx.outcome.next_turn = game.turn(&mut ctx),
            Cause::Effect { from, payload } => game.effect(&mut ctx, *from, read(payload)?),
            Cause::Letter(Letter { sender, payload, bounce: None, .. }) => {
                game.letter(&mut ctx, *sender, read(payload)?)
            }
            Cause::Undelivered(payload, why)
            | Cause::Letter(Letter { payload, bounce: Some(why), .. }) => {
                ctx.bounce = Some(*why);
                game.undelivered(&mut ctx, read(payload)?);
            }
            Cause::Undone(failure) => {
                let undone = failure.describe(|payload| read(payload).ok());
                ctx.outcome.recovery = Some(game.undone(&mut ctx, undone));
            }
            Cause::Timer(payload) => game.timer(&mut ctx, read(payload)?),
            Cause::InventoryChanged => game.inventory_changed(&mut ctx),
        }
        Ok(ctx.finish())
    }
}

impl<G: Game> Erased for Typed<G> {
    fn load(&self, world: &World) -> Result<(), String> {
        self.0.load(world)?;
        match self.0.actors().into_iter().find(|name| !is_actor_name(name)) {
            Some(name) => {
                Err(format!("the actor's name {name:?} does not have from 1 to 256 bytes"))
            }
            None => Ok(()),
        }
    }

    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal> {
        until_unread(|| self.run_hook(call, cause))
    }

    fn can_enter(&self, call: Call, tile: Tile) -> bool {
        self.0.can_enter(&Ctx::new(&*self.0, call), tile)
    }

    fn prepare(&self, world: &World, who: &Newcomer, saved: &mut SavedState) -> Result<(), String> {
        let (found, known) = (saved.state_version, G::STATE_VERSION);
        let unreadable = |error: serde_json::Error| format!("state of version {found}: {error}");
        let (public, private): (G::Public, G::Private) = if saved.public.is_empty() {
            self.0.create(world, who)
        } else if found > known {
            return Err(format!("its state has version {found}, but the game knows only {known}"));
        } else {
            let mut public: Value = serde_json::from_slice(&saved.public).map_err(unreadable)?;
            let mut private: Value = serde_json::from_slice(&saved.private).map_err(unreadable)?;
            for from in found..known {
                self.0.migrate(from, &mut public, &mut private)?;
            }
            let public = serde_json::from_value(public).map_err(unreadable)?;
            (public, serde_json::from_value(private).map_err(unreadable)?)
        };
        if saved.public.is_empty() || saved.unborn {
            saved.seen_by = checked_tags(self.0.first_seen_by(who, &private)).to_vec();
        }
        saved.public = write("public state", &public, PUBLIC_LIMIT);
        saved.private = write("private state", &private, PRIVATE_LIMIT);
        saved.state_version = known;
        Ok(())
    }

    fn sheet(&self, private: &[u8]) -> Bytes {
        let sheet = read(private).map(|private| self.0.sheet(&private)).unwrap_or_default();
        write("sheet", &sheet, PRIVATE_LIMIT)
    }

    fn constants(&self) -> Constants {
        Constants {
            state_version: G::STATE_VERSION,
            creatures_sleep: G::CREATURES_SLEEP,
            ground_lifetime: G::GROUND_LIFETIME,
            lists_online: G::LISTS_ONLINE,
            characters: G::CHARACTERS,
            diagonals: self.0.diagonals(),
        }
    }

    fn actors(&self) -> Vec<String> {
        self.0.actors()
    }

    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Rules>, String> {
        Ok(self.0.with_release(world, release)?.map(Rules::new))
    }

    fn script_types(&self) -> String {
        self.0.script_types()
    }

    fn templates(&self) -> Vec<Template> {
        self.0.templates()
    }

    fn report(&self, error: &str) -> Option<(String, Bytes)> {
        let (channel, event) = self.0.report(error)?;
        Some((channel, write("event", &event, PRIVATE_LIMIT)))
    }
}

/// Rules with a test's script beside them.
struct Scripted {
    rules: Rules,
    script: Arc<dyn Fn(Call) -> Outcome + Send + Sync>,
}

impl Erased for Scripted {
    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal> {
        let is_script =
            |it: &Cause| matches!(it, Cause::Effect { payload, .. } if payload.is_empty());
        match cause {
            _ if is_script(cause) => until_unread(|| Ok((self.script)(call))),
            // It is none of the game's business, and a later try would run the test's next script.
            Cause::Undone(failure) if is_script(&failure.cause) => Ok(Outcome::default()),
            _ => self.rules.0.run(call, cause),
        }
    }

    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Rules>, String> {
        let scripted = |rules| Rules(Arc::new(Self { rules, script: self.script.clone() }));
        Ok(self.rules.0.with_release(world, release)?.map(scripted))
    }

    fn load(&self, world: &World) -> Result<(), String> {
        self.rules.load(world)
    }

    fn can_enter(&self, call: Call, tile: Tile) -> bool {
        self.rules.0.can_enter(call, tile)
    }

    fn prepare(&self, world: &World, who: &Newcomer, saved: &mut SavedState) -> Result<(), String> {
        self.rules.0.prepare(world, who, saved)
    }

    fn sheet(&self, private: &[u8]) -> Bytes {
        self.rules.0.sheet(private)
    }

    fn constants(&self) -> Constants {
        self.rules.0.constants()
    }

    fn actors(&self) -> Vec<String> {
        self.rules.0.actors()
    }

    fn script_types(&self) -> String {
        self.rules.0.script_types()
    }

    fn templates(&self) -> Vec<Template> {
        self.rules.0.templates()
    }

    fn report(&self, error: &str) -> Option<(String, Bytes)> {
        self.rules.0.report(error)
    }
}

/// Runs a hook, which stops if it asks for items that have not been read.
fn until_unread(hook: impl FnOnce() -> Result<Outcome, Refusal>) -> Result<Outcome, Refusal> {
    catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|stop| {
        let Unread(holder) = *stop.downcast().unwrap_or_else(|panic| resume_unwind(panic));
        Ok(Outcome { waits_for: Some(holder), ..Outcome::default() })
    })
}

fn read<T: DeserializeOwned>(json: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(json).map_err(|_| "malformed".into())
}
