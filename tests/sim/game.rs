//! The simulator's own rules. They leave a trail in state, by which the checkers count.

use std::time::Duration;

use pampa_shard::rules::{rand::RngExt, *};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Creatures' definitions.
pub const STATUE: u32 = 1;
pub const WANDERER: u32 = 2;
pub const MORTAL: u32 = 3;

pub struct Trail<const SLEEP: bool, const VERSION: u32>;

/// The number in a command is a tag that no other command has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Say(u64),
    Paint(u64),
    Teleport(Tile),
    /// Kills the nearest mortal creature.
    Strike,
    /// Sends an effect to a character anywhere.
    Nudge(u64, EntityId),
    Drop(u64),
    Grab(u64),
    Give(u64, EntityId),
    /// Saves a timer that, after so many milliseconds, sends a payment to a character.
    Promise(u64, EntityId, u64),
    /// Raises a record of the character's own, and checks that it reads what it last wrote there.
    Count,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Said(u64),
    Dealt(u64),
    Promised(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Effect {
    Strike,
    Nudge(u64),
    /// With the time at which it is due.
    Keep(u64, EntityId, Duration),
    Pay(u64),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Public {
    pub paint: u64,
}

/// The tags of what has run for this entity.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Private {
    pub said: Vec<u64>,
    pub dealt: Vec<u64>,
    /// Nudges that it got, and its own that came back.
    pub nudges: Vec<u64>,
    pub kept: Vec<u64>,
    /// Payments that it got, and its own that came back.
    pub paid: Vec<u64>,
    pub count: u32,
    pub logins: u32,
    pub logouts: u32,
}

impl<const SLEEP: bool, const VERSION: u32> Game for Trail<SLEEP, VERSION> {
    type Command = Command;
    type Event = Event;
    type Effect = Effect;
    type Public = Public;
    type Private = Private;

    const CREATURES_SLEEP: bool = SLEEP;
    const STATE_VERSION: u32 = VERSION;

    fn migrate(&self, _: u32, _: &mut Value, _: &mut Value) -> Result<(), String> {
        Ok(())
    }

    fn enter(&self, ctx: &mut Ctx<Self>) {
        ctx.private_mut().logins += 1;
    }

    fn leave(&self, ctx: &mut Ctx<Self>) {
        ctx.private_mut().logouts += 1;
        ctx.save();
    }

    fn timer(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        let Effect::Keep(tag, to, due) = effect else { return };
        assert!(ctx.now() + Duration::from_secs(5) > due, "the shards' clocks differ");
        ctx.private_mut().kept.push(tag);
        ctx.send(to, Effect::Pay(tag));
    }

    fn command(&self, ctx: &mut Ctx<Self>, command: Command) -> Result<(), Refusal> {
        let me = Place::Held(ctx.id());
        let one_held = ctx.inventory().first().map(|item| Item { amount: 1, ..item.clone() });
        let (tag, item, from, to) = match command {
            Command::Drop(tag) => {
                let ahead = ctx.tile().toward(ctx.heading());
                let tile = if ctx.world().is_standable(ahead) { ahead } else { ctx.tile() };
                (tag, one_held.ok_or("nothing")?, me, Place::Ground(tile))
            }
            Command::Grab(tag) => {
                let lying = ctx.nearby().filter_map(|seen| Some((seen.tile(), seen.item()?)));
                let nearest = lying.min_by_key(|(tile, item)| (tile.distance(ctx.tile()), item.id));
                let (tile, item) = nearest.ok_or("nothing")?;
                (tag, item, Place::Ground(tile), me)
            }
            Command::Give(tag, to) => (tag, one_held.ok_or("nothing")?, me, Place::Held(to)),
            other => return plain(ctx, other),
        };
        ctx.move_item(&item, from, to);
        ctx.private_mut().dealt.push(tag);
        ctx.tell(Event::Dealt(tag));
        Ok(())
    }

    fn turn(&self, ctx: &mut Ctx<Self>) -> Option<Duration> {
        if ctx.definition_number() == STATUE {
            return None;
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
            Effect::Keep(..) => unreachable!("it is a timer's"),
        }
    }

    fn undelivered(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        if !matches!(effect, Effect::Strike) {
            self.effect(ctx, ctx.id(), effect);
        }
    }
}

fn plain<const SLEEP: bool, const VERSION: u32>(
    ctx: &mut Ctx<Trail<SLEEP, VERSION>>,
    command: Command,
) -> Result<(), Refusal> {
    match command {
        Command::Say(tag) => {
            ctx.private_mut().said.push(tag);
            ctx.emit(Event::Said(tag));
        }
        Command::Promise(tag, to, millis) => {
            let delay = Duration::from_millis(millis);
            ctx.after(delay, Effect::Keep(tag, to, ctx.now() + delay));
            ctx.save();
            ctx.tell(Event::Promised(tag));
        }
        Command::Count => {
            let (name, count) = (format!("count/{}", ctx.id()), ctx.private().count);
            assert_eq!(
                ctx.record(&name),
                Some(count).filter(|count| count % 3 > 0),
                "its own write"
            );
            ctx.private_mut().count += 1;
            match (count + 1) % 3 {
                0 => ctx.delete_record(&name),
                _ => ctx.set_record(&name, &(count + 1)),
            }
        }
        Command::Paint(paint) => ctx.public_mut().paint = paint,
        Command::Teleport(to) => ctx.teleport(to),
        Command::Nudge(tag, to) => ctx.send(to, Effect::Nudge(tag)),
        _ => {
            let mortals = ctx
                .nearby()
                .filter(|it| it.kind() == Kind::Creature && it.definition_number() == MORTAL);
            let nearest = mortals.map(|it| (it.tile().distance(ctx.tile()), it.id())).min();
            ctx.send(nearest.ok_or("nothing")?.1, Effect::Strike);
        }
    }
    Ok(())
}
