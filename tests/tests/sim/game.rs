//! The simulator's own rules. They leave a trail in state, by which the checkers count.

use std::time::Duration;

use pampa_shard::rules::{rand::RngExt, *};
use serde::{Deserialize, Serialize};

/// Creatures' definitions.
pub const STATUE: u32 = 1;
pub const WANDERER: u32 = 2;
pub const MORTAL: u32 = 3;

pub struct Trail<const SLEEP: bool>;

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
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Said(u64),
    Dealt(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Effect {
    Strike,
    Nudge(u64),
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
}

impl<const SLEEP: bool> Game for Trail<SLEEP> {
    type Command = Command;
    type Event = Event;
    type Effect = Effect;
    type Public = Public;
    type Private = Private;

    const CREATURES_SLEEP: bool = SLEEP;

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
        }
    }

    fn undelivered(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        if let Effect::Nudge(tag) = effect {
            ctx.private_mut().nudges.push(tag);
        }
    }
}

fn plain<const SLEEP: bool>(ctx: &mut Ctx<Trail<SLEEP>>, command: Command) -> Result<(), Refusal> {
    match command {
        Command::Say(tag) => {
            ctx.private_mut().said.push(tag);
            ctx.emit(Event::Said(tag));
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
