//! Messages that are committed with the hook, and kept until they have been taken.

use pampa_world::{Durable, EntityId, Letter, Target};
use serde::Serialize;

use super::{Ctx, MESSAGE_LIMIT};
use crate::{
    json::{text, write},
    types::GameTypes,
};

impl<G: GameTypes> Ctx<'_, G> {
    /// Posts a letter: an effect for which [`Game::letter`](crate::Game::letter) runs exactly once,
    /// whatever crashes. It waits for a character who is logged out.
    ///
    /// The hook is undone with `conflict` if there is no such entity, and with `full` if 1,000 letters wait for it,
    /// or 100 from this character.
    pub fn post(&mut self, to: EntityId, effect: G::Effect) {
        self.post_letter(Target::Id(to), &effect);
    }

    /// As [`post`](Self::post), to the character with this name.
    pub fn post_to_name(&mut self, name: &str, effect: G::Effect) {
        self.post_letter(Target::Name(name.into()), &effect);
    }

    /// As [`post`](Self::post), to the actor with this name.
    pub fn post_to_actor(&mut self, name: &str, effect: G::Effect) {
        self.post_letter(Target::Actor(name.into()), &effect);
    }

    /// Has `data` sent to `--webhook-url`, signed, until that server takes it. It has at most 16 KiB of JSON.
    ///
    /// The hook is undone with `full` if 100,000 webhooks wait.
    pub fn webhook(&mut self, kind: &str, data: &impl Serialize) {
        #[derive(Serialize)]
        struct Body<'a, T> {
            r#type: &'a str,
            time_ms: u64,
            data: &'a T,
        }
        let body = Body { r#type: kind, time_ms: self.now().as_millis() as u64, data };
        let (id, body) = (self.call.mint.id(), text("webhook", &body, MESSAGE_LIMIT));
        self.change(Durable::Webhook { id, body });
    }

    fn post_letter(&mut self, to: Target, effect: &G::Effect) {
        let (id, payload) = (self.call.mint.id(), write("effect", effect, MESSAGE_LIMIT));
        let letter = Letter { id, sender: self.id(), payload, bounce: None };
        self.change(Durable::Post { to, letter });
    }
}
