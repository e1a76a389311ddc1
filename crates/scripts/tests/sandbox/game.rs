use std::time::Duration;

use pampa_rules::{Ctx, EntityId, Game, Recovery, Refusal, Release, Tile, Undone, World};
use pampa_scripts::{Command, Host, Message, Scripts, State};
use serde_json::{Value, json};

/// A game that is nothing but its scripts.
#[derive(Default)]
pub struct Scripted(Scripts<Self>);

impl Game for Scripted {
    type Command = Command;
    type Event = Value;
    type Effect = Message;
    type Public = Value;
    type Private = State;

    const LISTS_ONLINE: bool = true;

    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Self>, String> {
        Ok(Some(Self(Scripts::load(world, release).map_err(|error| error.0)?)))
    }

    fn script_types(&self) -> String {
        Scripts::<Self>::types()
    }

    fn report(&self, error: &str) -> Option<(String, Value)> {
        Some(("errors".into(), json!({"type": "error", "text": error})))
    }

    fn actors(&self) -> Vec<String> {
        self.0.actors()
    }

    fn enter(&self, ctx: &mut Ctx<Self>) {
        self.0.enter(ctx);
    }

    fn command(&self, ctx: &mut Ctx<Self>, command: Command) -> Result<(), Refusal> {
        self.0.command(ctx, command)
    }

    fn can_enter(&self, ctx: &Ctx<Self>, tile: Tile) -> bool {
        self.0.can_enter(ctx, tile).unwrap_or(true)
    }

    fn stepped(&self, ctx: &mut Ctx<Self>) {
        self.0.stepped(ctx);
    }

    fn turn(&self, ctx: &mut Ctx<Self>) -> Option<Duration> {
        self.0.turn(ctx).flatten()
    }

    fn effect(&self, ctx: &mut Ctx<Self>, from: EntityId, message: Message) {
        self.0.effect(ctx, from, message);
    }

    fn timer(&self, ctx: &mut Ctx<Self>, message: Message) {
        self.0.effect(ctx, ctx.id(), message);
    }

    fn undone(&self, ctx: &mut Ctx<Self>, undone: Undone<Message>) -> Recovery {
        match &undone.effect {
            Some(message) => self.0.undone(ctx, &undone, message),
            None => undone.usual_recovery(),
        }
    }
}

impl Host for Scripted {
    fn wrap_effect(message: Message) -> Message {
        message
    }

    fn unwrap_effect(message: Message) -> Option<Message> {
        Some(message)
    }

    fn wrap_event(json: Value) -> Value {
        json
    }

    fn state(private: &State) -> &State {
        private
    }

    fn state_mut(private: &mut State) -> &mut State {
        private
    }

    fn shown(public: &Value) -> &Value {
        public
    }

    fn shown_mut(public: &mut Value) -> &mut Value {
        public
    }
}
