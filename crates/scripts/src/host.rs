//! What a Rust game gives in order to host scripts.

use pampa_rules::Game;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::Api;

/// Declares handlers as constants, and a function that adds them all to an [`Api`](crate::Api).
#[macro_export]
macro_rules! handlers {
    ($access:vis fn $bind:ident; $($name:ident: $inputs:ty => $result:ty = $handler:expr;)*) => {
        $($access const $name: $crate::Handler<$inputs, $result> = $handler;)*

        $access fn $bind<G: $crate::Host>(api: &mut $crate::Api<G>) {
            $(api.handler(&$name);)*
        }
    };
}

/// A game with room in its types for the scripts' effects, events and state.
pub trait Host: Game {
    /// Goes before the name of each channel of a script's, so that players cannot join one by its name.
    const CHANNEL_PREFIX: &str = "";

    fn wrap_effect(message: Message) -> Self::Effect;
    fn unwrap_effect(effect: Self::Effect) -> Option<Message>;
    /// The event must go to clients as this JSON.
    fn wrap_event(json: Value) -> Self::Event;
    fn state(private: &Self::Private) -> &State;
    fn state_mut(private: &mut Self::Private) -> &mut State;
    /// The scripts' part of the public state. It is `null` at first.
    fn shown(public: &Self::Public) -> &Value;
    fn shown_mut(public: &mut Self::Public) -> &mut Value;

    /// Whether the game takes commands of this `type` itself, so that no script would get them.
    fn has_command(_: &str) -> bool {
        false
    }

    /// Adds the game's own methods and handlers.
    fn bind(_: &mut Api<Self>) {}
}

/// An effect, a letter or a timer of a script's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// That of its `on.effect`.
    pub name: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

/// A command that the game does not know, and a script may.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    #[serde(rename = "type")]
    pub name: String,
    #[serde(flatten)]
    pub fields: serde_json::Map<String, Value>,
}

/// The scripts' part of an entity's private state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The `state_version` of the release that last wrote `data` or the public state.
    pub version: u32,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// The zones with handlers that it was in at its last step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<String>,
}
