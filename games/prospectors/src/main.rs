//! Prospectors: dig for gems and fossils, and trade them with whoever is near.

use std::{process::ExitCode, time::Duration};

use pampa::{Ctx, EntityId, Game, Item, Place, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Object definitions of the generated world.
const FOSSIL: u32 = 17;
const GEM: u32 = 18;

const REST: Duration = Duration::from_secs(1);
const OFFER_STANDS: Duration = Duration::from_secs(30);
const TRADING_DISTANCE: u32 = 3;

fn main() -> ExitCode {
    pampa::run(Prospectors)
}

struct Prospectors;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Command {
    Dig,
    /// One of the player's `give` for one of the other's `want`. Both are definitions.
    Offer {
        to: EntityId,
        give: u32,
        want: u32,
    },
    /// Names the terms, so that a newer offer cannot slip in under the player's finger.
    Accept {
        from: EntityId,
        give: u32,
        want: u32,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Dug { found: u32 },
    Offered { from: EntityId, give: u32, want: u32 },
    Traded { got: u32 },
}

#[derive(Serialize, Deserialize)]
enum Effect {
    Offer(Offer),
    Accepted {
        got: u32,
    },
    /// A timer.
    Rested,
}

#[derive(Clone, Serialize, Deserialize)]
struct Offer {
    from: EntityId,
    give: Item,
    want: u32,
    until: Duration,
}

/// What everyone in view gets.
#[derive(Default, Serialize, Deserialize)]
struct Looks {
    tired: bool,
}

/// What only the prospector's own hooks read.
#[derive(Default, Serialize, Deserialize)]
struct Notebook {
    digs: u32,
    /// The last offer made to this prospector.
    offer: Option<Offer>,
}

impl Game for Prospectors {
    type Command = Command;
    type Event = Event;
    type Effect = Effect;
    type Public = Looks;
    type Private = Notebook;

    fn command(&self, ctx: &mut Ctx<Self>, command: Command) -> Result<(), Refusal> {
        match command {
            Command::Dig => dig(ctx),
            Command::Offer { to, give, want } => offer(ctx, to, give, want),
            Command::Accept { from, give, want } => accept(ctx, from, give, want),
        }
    }

    fn effect(&self, ctx: &mut Ctx<Self>, from: EntityId, effect: Effect) {
        match effect {
            Effect::Offer(offer) => {
                ctx.tell(Event::Offered { from, give: offer.give.definition, want: offer.want });
                ctx.private_mut().offer = Some(offer);
            }
            Effect::Accepted { got } => ctx.tell(Event::Traded { got }),
            Effect::Rested => ctx.public_mut().tired = false,
        }
    }

    fn timer(&self, ctx: &mut Ctx<Self>, effect: Effect) {
        self.effect(ctx, ctx.id(), effect);
    }

    fn sheet(&self, notebook: &Notebook) -> Value {
        json!({"digs": notebook.digs})
    }
}

fn dig(ctx: &mut Ctx<Prospectors>) -> Result<(), Refusal> {
    if ctx.public().tired {
        return Err("tired".into());
    }
    let found = if (ctx.tile().x + ctx.tile().y) % 2 == 0 { GEM } else { FOSSIL };
    ctx.create_item(found, 1, Place::Held(ctx.id()));
    ctx.private_mut().digs += 1;
    ctx.public_mut().tired = true;
    ctx.after(REST, Effect::Rested);
    ctx.emit(Event::Dug { found });
    Ok(())
}

fn offer(ctx: &mut Ctx<Prospectors>, to: EntityId, give: u32, want: u32) -> Result<(), Refusal> {
    let other = ctx.entity(to).filter(|it| it.tile().distance(ctx.tile()) <= TRADING_DISTANCE);
    let other = other.ok_or("too_far")?;
    let give = one_of(ctx, give)?;
    let offer = Offer { from: ctx.id(), give, want, until: ctx.now() + OFFER_STANDS };
    ctx.send(other.id(), Effect::Offer(offer));
    Ok(())
}

fn accept(ctx: &mut Ctx<Prospectors>, from: EntityId, give: u32, want: u32) -> Result<(), Refusal> {
    let now = ctx.now();
    let meant = |it: &Offer| (it.from, it.give.definition, it.want) == (from, give, want);
    let offer = ctx.private_mut().offer.take().filter(|it| meant(it) && now < it.until);
    let (theirs, mine) = (offer.ok_or("no_offer")?.give, one_of(ctx, want)?);
    let (me, them) = (Place::Held(ctx.id()), Place::Held(from));
    // Both happen or neither does, and the offer is used up only with them.
    ctx.move_item(&theirs, them, me);
    ctx.move_item(&mine, me, them);
    ctx.tell(Event::Traded { got: give });
    ctx.send(from, Effect::Accepted { got: want });
    Ok(())
}

fn one_of(ctx: &Ctx<Prospectors>, definition: u32) -> Result<Item, Refusal> {
    let stack = ctx.inventory().iter().find(|item| item.definition == definition);
    Ok(Item { amount: 1, ..stack.ok_or("no_item")?.clone() })
}

#[cfg(test)]
mod tests {
    use pampa::{
        Tile,
        harness::{Harness, Stage},
    };

    use super::*;

    /// Ana has a gem and Bo a fossil, and a shard border runs between them.
    fn neighbours() -> (Harness<Prospectors>, EntityId, EntityId) {
        let mut world = Stage::with_borders_at(100, 100).start(Prospectors);
        let ana = world.join("Ana", Tile::new(0, 99, 51));
        let bo = world.join("Bo", Tile::new(0, 100, 51));
        assert_eq!(world.command(ana, Command::Dig), Ok(()));
        assert_eq!(world.command(bo, Command::Dig), Ok(()));
        (world, ana, bo)
    }

    #[test]
    fn digs_are_remembered() {
        let (mut world, ana, _) = neighbours();
        assert_eq!(world.command(ana, Command::Dig), Err("tired".into()));
        world.advance(REST);
        assert_eq!(world.command(ana, Command::Dig), Ok(()));
        world.log_out(ana);
        world.log_in(ana);
        assert_eq!(world.sheet(ana), json!({"digs": 2}));
    }

    #[test]
    fn a_trade_crosses_a_shard_border() {
        let (mut world, ana, bo) = neighbours();
        world.command(ana, Command::Offer { to: bo, give: GEM, want: FOSSIL }).unwrap();
        world.command(bo, Command::Accept { from: ana, give: GEM, want: FOSSIL }).unwrap();
        assert_eq!((world.holds(ana, GEM), world.holds(ana, FOSSIL)), (0, 1));
        assert_eq!((world.holds(bo, GEM), world.holds(bo, FOSSIL)), (1, 0));
        assert!(world.told(ana).contains(&Event::Traded { got: FOSSIL }));
    }

    #[test]
    fn one_gem_cannot_be_sold_twice() {
        let (mut world, ana, bo) = neighbours();
        let cy = world.join("Cy", Tile::new(0, 98, 51));
        world.command(cy, Command::Dig).unwrap();
        world.command(ana, Command::Offer { to: bo, give: GEM, want: FOSSIL }).unwrap();
        world.command(ana, Command::Offer { to: cy, give: GEM, want: FOSSIL }).unwrap();
        let accept = || Command::Accept { from: ana, give: GEM, want: FOSSIL };
        assert_eq!(world.command(cy, accept()), Ok(()));
        assert_eq!(world.command(bo, accept()), Err("conflict".into()));
        assert_eq!(world.holds(bo, FOSSIL), 1);
    }
}
