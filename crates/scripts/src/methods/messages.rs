//! Events, effects, letters, timers, channels and webhooks.

use std::time::Duration;

use pampa_rules::{Bounce, EntityId, Online};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    api::Api,
    bind,
    host::{Host, Message},
    value::Data,
};

/// The rest are for the game, which must not fail for want of one.
const TIMER_LIMIT: usize = 48;

/// What clients are told of.
#[derive(Serialize, Deserialize)]
struct Event {
    r#type: String,
    #[serde(flatten)]
    fields: serde_json::Map<String, Json>,
}

impl Data for Event {
    const NAME: &str = "Event";
}

pub(super) fn bind<G: Host>(api: &mut Api<G>) {
    api.declare("--- Goes to clients as JSON, of 16 KiB at most.\nexport type Event = { type: string, [string]: any }\n");
    bind!(api.reader, |ctx, _| {
        fn channels() -> Vec<String> {
            ctx.channels()
                .filter_map(|it| it.strip_prefix(G::CHANNEL_PREFIX))
                .map(Into::into)
                .collect()
        }
        /// The character of this name, if its player is in the world.
        fn online(name: String) -> Option<Online> {
            ctx.online(&name).cloned()
        }
        fn all_online() -> Vec<Online> {
            ctx.all_online().cloned().collect()
        }
        /// In `on.undelivered`, why the effect came back: "absent", "unavailable" or "undone".
        fn bounce() -> Option<String> {
            ctx.bounce().map(|it: Bounce| it.as_str_name().to_lowercase())
        }
    });
    bind!(api.actor, |ctx, _| {
        /// Sends an event to this character's player.
        fn tell(event: Event) {
            ctx.tell(wrap::<G>(event))
        }
        /// Sends an event about this entity to all who see it.
        fn emit(event: Event) {
            ctx.emit(wrap::<G>(event))
        }
        /// Sends an event to every player.
        fn broadcast(event: Event) {
            ctx.broadcast(wrap::<G>(event))
        }
        /// Sends an event to every player in a channel.
        fn publish(channel: String, event: Event) {
            ctx.publish(&own::<G>(&channel), wrap::<G>(event))
        }
        /// False if the character is in 32 others.
        fn join_channel(channel: String) -> bool {
            ctx.join_channel(&own::<G>(&channel))
        }
        fn leave_channel(channel: String) -> bool {
            ctx.leave_channel(&own::<G>(&channel))
        }
        /// Has the `on.effect` of this name run for another entity, wherever it is. A crash can lose it.
        fn send(to: EntityId, effect: String, data: Json) {
            ctx.send(to, message::<G>(effect, data))
        }
        fn send_to_name(character: String, effect: String, data: Json) {
            ctx.send_to_name(&character, message::<G>(effect, data))
        }
        fn send_to_actor(actor: String, effect: String, data: Json) {
            ctx.send_to_actor(&actor, message::<G>(effect, data))
        }
        /// As `send`, but it runs exactly once whatever crashes, and waits for a character who is logged out.
        fn post(to: EntityId, effect: String, data: Json) {
            ctx.post(to, message::<G>(effect, data))
        }
        fn post_to_name(character: String, effect: String, data: Json) {
            ctx.post_to_name(&character, message::<G>(effect, data))
        }
        fn post_to_actor(actor: String, effect: String, data: Json) {
            ctx.post_to_actor(&actor, message::<G>(effect, data))
        }
        /// Has the `on.effect` of this name run for this entity later. Timers are saved. An entity can have 48.
        fn after(seconds: Duration, effect: String, data: Json) {
            if ctx.timers() >= TIMER_LIMIT {
                Err(format!("the entity has {TIMER_LIMIT} timers already"))?;
            }
            ctx.after(seconds, message::<G>(effect, data))
        }
        /// Cancels this entity's timers for an effect, or without one all that scripts have set.
        fn cancel_timers(effect: Option<String>) {
            ctx.cancel_timers(|it| {
                G::unwrap_effect(it)
                    .is_some_and(|it| effect.as_ref().is_none_or(|name| *name == it.name))
            })
        }
        /// Has `data` sent to the operator's `--webhook-url`, until that server takes it.
        fn webhook(kind: String, data: Json) {
            ctx.webhook(&kind, &data)
        }
    });
}

fn own<G: Host>(channel: &str) -> String {
    [G::CHANNEL_PREFIX, channel].concat()
}

fn wrap<G: Host>(Event { r#type, mut fields }: Event) -> G::Event {
    fields.insert("type".into(), r#type.into());
    G::wrap_event(fields.into())
}

fn message<G: Host>(name: String, data: Json) -> G::Effect {
    G::wrap_effect(Message { name, data })
}
