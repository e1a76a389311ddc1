//! The simulator's own rules. They leave a trail in state, by which the checkers count.

use std::time::Duration;

use pampa_rules::{rand::RngExt, *};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{self, GHOST, POST_OFFICE, SIGHTS};

/// The item that is counted.
pub const COIN: u32 = 1;

/// Creatures' definitions.
pub const STATUE: u32 = 1;
pub const WANDERER: u32 = 2;
pub const MORTAL: u32 = 3;

/// The record that all characters write.
const GUEST_BOOK: &str = "guests";

/// With `MODEL` it turns on all that a game can turn on.
pub struct Trail<const SLEEP: bool, const VERSION: u32, const MODEL: bool = false>;

/// A number that no other command has. It rises with each command of a character.
pub type Tag = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Say(Tag),
    Paint(u64),
    Teleport(Tile),
    /// Kills the nearest mortal creature.
    Strike,
    /// Sends an effect to a character anywhere.
    Nudge(Tag, EntityId),
    /// Raises a record of the character's own, and checks that it reads what it last wrote there.
    Count,
    /// Copies the guest book into the character's state.
    ReadBook,

    // These are committed.
    Drop(Tag),
    Grab(Tag),
    Give(Tag, EntityId),
    /// Sets a timer that, after so many milliseconds, sends a payment to a character.
    Promise(Tag, EntityId, u64),
    /// Adds the tag to the guest book.
    Sign(Tag),
    Spawn(Tag, Tile),

    Model(model::Command),
}

impl Command {
    /// The tag, if the command is committed.
    pub fn durable_tag(&self) -> Option<Tag> {
        use Command::*;
        match *self {
            Drop(tag) | Grab(tag) | Give(tag, _) | Promise(tag, ..) | Sign(tag) | Spawn(tag, _) => {
                Some(tag)
            }
            Model(ref command) => command.durable_tag(),
            Say(_) | Paint(_) | Teleport(_) | Strike | Nudge(..) | Count | ReadBook => None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Said(Tag),
    /// Emitted by an entity that is hidden.
    Rustled,
    Line(Tag),
    /// With the game's clock at that moment.
    Committed(Tag, Duration),
    /// A timer has fired that was set for so many milliseconds.
    Kept(Tag, u64),
}

#[derive(Serialize, Deserialize)]
pub enum Effect {
    Strike,
    Nudge(Tag),
    Keep(Tag, EntityId, u64),
    Pay(Tag),
    Shove(Way),
    Letter(Tag, EntityId),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Public {
    pub paint: u64,
}

/// What has run for this entity.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Private {
    pub said: Vec<Tag>,
    pub committed: Vec<Tag>,
    /// Nudges that it got, and its own that came back.
    pub nudges: Vec<Tag>,
    pub promised: Vec<Tag>,
    pub kept: Vec<Tag>,
    /// Payments that it got, and its own that came back.
    pub paid: Vec<Tag>,
    pub signed: Vec<Tag>,
    pub book: Option<Vec<Tag>>,
    pub spawned: Vec<EntityId>,
    pub count: u32,
    pub logins: u32,
    pub logouts: u32,
    pub model: model::Private,
}

pub fn one_coin<const S: bool, const V: u32, const M: bool>(
    ctx: &Ctx<Trail<S, V, M>>,
) -> Result<Item, Refusal> {
    let coins = ctx.inventory().iter().find(|item| item.definition == COIN).ok_or("nothing")?;
    Ok(Item { amount: 1, ..coins.clone() })
}

impl<const SLEEP: bool, const VERSION: u32, const MODEL: bool> Game
    for Trail<SLEEP, VERSION, MODEL>
{
    type Command = Command;
    type Event = Event;
    type Effect = Effect;
    type Public = Public;
    type Private = Private;

    const CREATURES_SLEEP: bool = SLEEP;
    const STATE_VERSION: u32 = VERSION;
    const LISTS_ONLINE: bool = MODEL;

    fn diagonals(&self) -> bool {
        MODEL
    }

    fn actors(&self) -> Vec<String> {
        Vec::from_iter(MODEL.then(|| POST_OFFICE.into()))
    }

    fn first_seen_by(&self, newcomer: &Newcomer, _: &Private) -> Vec<String> {
        let is_ghost = newcomer.kind == Kind::Creature && newcomer.definition.name() == "Ghost";
        Vec::from_iter(is_ghost.then(|| SIGHTS[0].into()))
    }

    fn migrate(&self, _: u32, _: &mut Value, _: &mut Value) -> Result<(), String> {
        Ok(())
    }

    fn enter(&self, ctx: &mut Ctx<Self>) {
        ctx.private_mut().logins += 1;
        if MODEL {
            model::enter(ctx);
        }
    }

    fn leave(&self, ctx: &mut Ctx<Self>) {
        ctx.private_mut().logouts += 1;
        // For the others, only the logout itself saves their state.
        if ctx.id().0 % 2 == 1 {
            ctx.save();
        }
    }

    fn timer(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        if let Effect::Letter(tag, to) = effect {
            return model::pass_on(ctx, tag, to);
        }
        let Effect::Keep(tag, to, millis) = effect else { unreachable!("no timer has it") };
        ctx.private_mut().kept.push(tag);
        ctx.tell(Event::Kept(tag, millis));
        ctx.send(to, Effect::Pay(tag));
    }

    fn command(&self, ctx: &mut Ctx<Self>, command: Command) -> Result<(), Refusal> {
        let me = Place::Held(ctx.id());
        let is_in_instance = i64::from(ctx.tile().is_in_instance());
        match command.clone() {
            Command::Model(command) => model::command(ctx, command)?,
            Command::Say(tag) => {
                ctx.private_mut().said.push(tag);
                ctx.emit(Event::Said(tag));
                if !ctx.seen_by().is_empty() {
                    ctx.emit(Event::Rustled);
                }
            }
            Command::Paint(paint) => ctx.public_mut().paint = paint,
            Command::Teleport(to) => ctx.teleport(to),
            Command::Strike => {
                let is_mortal = |it: &Seen<Self>| {
                    it.kind() == Kind::Creature && it.definition_number() == MORTAL
                };
                let mortals = ctx.nearby().filter(is_mortal);
                let nearest = mortals.map(|it| (it.tile().distance(ctx.tile()), it.id())).min();
                ctx.send(nearest.ok_or("nothing")?.1, Effect::Strike);
            }
            Command::Nudge(tag, to) => ctx.send(to, Effect::Nudge(tag)),
            Command::Count => {
                // Every third time the record is deleted.
                let value = |count: u32| Some(count).filter(|count| count % 3 > 0);
                let (name, count) = (format!("count/{}", ctx.id()), ctx.private().count);
                assert_eq!(ctx.record(&name), value(count), "its own write");
                ctx.private_mut().count += 1;
                match value(count + 1) {
                    Some(count) => ctx.set_record(&name, &count),
                    None => ctx.delete_record(&name),
                }
            }
            Command::ReadBook => {
                ctx.private_mut().book = Some(ctx.record(GUEST_BOOK).unwrap_or_default());
            }
            Command::Drop(_) => {
                let ahead = ctx.tile().toward(ctx.heading());
                let tile = if ctx.world().is_standable(ahead) { ahead } else { ctx.tile() };
                ctx.move_item(&one_coin(ctx)?, me, Place::Ground(tile));
                ctx.private_mut().model.imported -= is_in_instance;
            }
            Command::Grab(_) => {
                let lying = ctx.nearby().filter_map(|seen| Some((seen.tile(), seen.item()?)));
                let lying = lying.filter(|(_, item)| item.definition == COIN);
                let nearest = lying.min_by_key(|(tile, item)| (tile.distance(ctx.tile()), item.id));
                let (tile, item) = nearest.ok_or("nothing")?;
                ctx.move_item(&item, Place::Ground(tile), me);
                ctx.private_mut().model.imported += is_in_instance * i64::from(item.amount);
            }
            Command::Give(_, to) => ctx.move_item(&one_coin(ctx)?, me, Place::Held(to)),
            Command::Promise(tag, to, millis) => {
                ctx.after(Duration::from_millis(millis), Effect::Keep(tag, to, millis));
                ctx.private_mut().promised.push(tag);
                ctx.save();
            }
            Command::Sign(tag) => {
                let mut book: Vec<Tag> = ctx.record(GUEST_BOOK).unwrap_or_default();
                book.push(tag);
                ctx.set_record(GUEST_BOOK, &book);
                ctx.private_mut().signed.push(tag);
            }
            Command::Spawn(_, tile) => {
                let id = ctx.spawn(Kind::Creature, WANDERER, tile);
                ctx.private_mut().spawned.push(id);
            }
        }
        if let Some(tag) = command.durable_tag() {
            ctx.private_mut().committed.push(tag);
            ctx.tell(Event::Committed(tag, ctx.now()));
        }
        Ok(())
    }

    fn turn(&self, ctx: &mut Ctx<Self>) -> Option<Duration> {
        if ctx.definition_number() == STATUE {
            return None;
        }
        if ctx.definition_number() == GHOST {
            ctx.emit(Event::Rustled);
        }
        let turns = ctx.rng().random_ratio(1, 4);
        let way = if turns { DIRECTIONS[ctx.rng().random_range(0..4)] } else { ctx.heading() };
        ctx.step(way);
        Some(Duration::from_millis(380))
    }

    fn effect(&self, ctx: &mut Ctx<Self>, _: EntityId, effect: Effect) {
        match effect {
            Effect::Strike => ctx.despawn(Some(Duration::from_secs(1))),
            Effect::Nudge(tag) => ctx.private_mut().nudges.push(tag),
            Effect::Pay(tag) => {
                ctx.private_mut().paid.push(tag);
                ctx.save();
            }
            Effect::Shove(way) => ctx.push(way, 4),
            Effect::Letter(tag, to) => model::letter(ctx, tag, to),
            Effect::Keep(..) => unreachable!("it is a timer's"),
        }
    }

    fn undelivered(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        if matches!(effect, Effect::Nudge(_) | Effect::Pay(_)) {
            self.effect(ctx, ctx.id(), effect);
        }
    }
}
