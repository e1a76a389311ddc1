//! The way by which the test harness runs a test's own code as a hook.

use std::sync::Arc;

use bytes::Bytes;
use pampa_proto::shard::Carried;
use pampa_world::{Tile, World};

use super::{
    Ctx, Game, Newcomer, Refusal,
    call::{Call, Cause, Outcome},
    erased::{Constants, Erased, Rules},
};

struct Scripted<G, S> {
    game: G,
    script: S,
}

impl Rules {
    /// The rules of `game`, but an effect with no payload, which no game can send, runs `script`.
    pub fn scripted<G: Game>(
        game: G,
        script: impl Fn(&mut Ctx<G>) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Scripted { game, script }))
    }
}

impl<G: Game, S: Fn(&mut Ctx<G>) + Send + Sync> Erased for Scripted<G, S> {
    fn run(&self, call: Call, cause: &Cause) -> Result<Outcome, Refusal> {
        let is_script =
            |it: &Cause| matches!(it, Cause::Effect { payload, .. } if payload.is_empty());
        match cause {
            // It is none of the game's business, and a later try would run the test's next script.
            Cause::Undone(failure) if is_script(&failure.cause) => Ok(Outcome::default()),
            _ if is_script(cause) => {
                let mut ctx = Ctx::new(&self.game, call);
                (self.script)(&mut ctx);
                Ok(ctx.finish())
            }
            _ => self.game.run(call, cause),
        }
    }

    fn load(&self, world: &World) -> Result<(), String> {
        Erased::load(&self.game, world)
    }

    fn can_enter(&self, call: Call, tile: Tile) -> bool {
        Erased::can_enter(&self.game, call, tile)
    }

    fn prepare(&self, world: &World, who: &Newcomer, carried: &mut Carried) -> Result<(), String> {
        self.game.prepare(world, who, carried)
    }

    fn sheet(&self, private: &[u8]) -> Bytes {
        Erased::sheet(&self.game, private)
    }

    fn constants(&self) -> Constants {
        self.game.constants()
    }
}
