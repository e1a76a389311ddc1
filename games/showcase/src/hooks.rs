//! The hooks, each of which passes on to the part that it concerns.

use std::time::Duration;

use pampa_rules::{Definition, EntityId, Game, Kind, Newcomer, Place, Tile};

use crate::{
    auction, chat, clock, dungeon,
    game::{Command, Ctx, Done, Effect, Event, Private, Showcase},
    guild, items, mail, motion, pets, sight, tiles,
};

impl Game for Showcase {
    type Command = Command;
    type Event = Event;
    type Effect = Effect;
    type Public = ();
    type Private = Private;

    const LISTS_ONLINE: bool = true;
    const CHARACTERS: u32 = 3;

    fn diagonals(&self) -> bool {
        true
    }

    fn actors(&self) -> Vec<String> {
        vec![clock::CLOCK.into(), auction::HOUSE.into()]
    }

    fn first_seen_by(&self, newcomer: &Newcomer, _: &Private) -> Vec<String> {
        sight::first_seen_by(newcomer)
    }

    fn stacks(&self, object: &Definition) -> bool {
        object.name() != "Sword"
    }

    fn enter(&self, ctx: &mut Ctx) {
        match (ctx.actor(), ctx.kind()) {
            (Some(clock::CLOCK), _) => clock::start(ctx),
            (Some(auction::HOUSE), _) => {}
            (Some(_), _) => guild::begin_day(ctx),
            (None, Kind::Character) => _ = ctx.join_channel("world"),
            (None, _) => pets::greet(ctx),
        }
    }

    fn command(&self, ctx: &mut Ctx, command: Command) -> Done {
        match command {
            Command::Conjure { definition, amount } => {
                ctx.create_item(definition, amount, Place::Held(ctx.id()))
            }
            Command::Teleport(to) => ctx.teleport(to),
            Command::Say(text) => ctx.emit(Event::Said(text)),
            Command::Look => sight::look(ctx),
            Command::Ride(on) => motion::ride(ctx, on),
            Command::Poison(target) => ctx.send(target, Effect::Poison),
            Command::Knock(target) => motion::knock(ctx, target)?,
            Command::Invisible(on) => sight::turn_invisible(ctx, on),
            Command::TrueSight(on) => ctx.set_sight(sight::TRUE_SIGHT, on),
            Command::Quest(on) => ctx.set_sight(sight::ON_QUEST, on),
            Command::Descend { party, to } => dungeon::descend(ctx, &party, to)?,
            Command::RaiseWall => tiles::raise_wall(ctx)?,
            Command::Chop => tiles::chop(ctx)?,
            Command::Deposit(item) => items::deposit(ctx, item)?,
            Command::Withdraw => items::withdraw(ctx)?,
            Command::Fill { chest } => items::fill(ctx, &chest)?,
            Command::Loot { chest } => items::loot(ctx, &chest)?,
            Command::Swing => items::swing(ctx)?,
            Command::Slay(target) => ctx.send(target, Effect::Slay),
            Command::FoundGuild(name) => guild::found(ctx, &name)?,
            Command::JoinGuild(name) => guild::ask(ctx, &name, Effect::Apply)?,
            Command::Disband(name) => guild::ask(ctx, &name, Effect::Disband)?,
            Command::Sell { item, seconds } => auction::sell(ctx, item, seconds)?,
            Command::Bid { lot, gold } => auction::bid(ctx, lot, gold)?,
            Command::Join(party) => chat::join(ctx, &party)?,
            Command::Leave(channel) => _ = ctx.leave_channel(&channel),
            Command::Chat { channel, text } => chat::chat(ctx, channel, text)?,
            Command::Friends(names) => chat::friends(ctx, &names),
            Command::Mail { to, text, item } => mail::send(ctx, &to, text, item)?,
            Command::Summon => pets::summon(ctx),
        }
        Ok(())
    }

    /// Letters come here too.
    fn effect(&self, ctx: &mut Ctx, from: EntityId, effect: Effect) {
        match effect {
            Effect::Poison => motion::poison(ctx, true),
            Effect::Cure => motion::poison(ctx, false),
            Effect::Knock(way) => ctx.push(way, 3),
            Effect::Slay if ctx.kind() == Kind::Creature => items::die(ctx),
            Effect::Slay => {}
            Effect::Tick if ctx.actor() == Some(clock::CLOCK) => clock::tick(ctx),
            Effect::Tick => guild::begin_day(ctx),
            Effect::Apply => guild::admit(ctx, from),
            Effect::Welcome { guild } => guild::welcome(ctx, guild),
            Effect::Disband => guild::disband(ctx, from),
            Effect::Sell { lot, seconds } => auction::list(ctx, from, lot, seconds),
            Effect::Bid(bid) => auction::take_bid(ctx, bid),
            Effect::Hammer(lot) => auction::hammer(ctx, lot),
            Effect::Mail { text, parcel } => mail::receive(ctx, text, parcel),
            Effect::Heel(tile) => ctx.teleport(tile),
        }
    }

    fn timer(&self, ctx: &mut Ctx, effect: Effect) {
        self.effect(ctx, ctx.id(), effect);
    }

    fn undelivered(&self, ctx: &mut Ctx, _: Effect) {
        ctx.tell(Event::Returned);
    }

    fn stepped(&self, ctx: &mut Ctx) {
        pets::call(ctx);
    }

    fn teleport_failed(&self, ctx: &mut Ctx, to: Tile) {
        dungeon::forget(ctx, to);
    }

    fn turn(&self, ctx: &mut Ctx) -> Option<Duration> {
        pets::follow(ctx)
    }
}
