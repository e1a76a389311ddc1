//! Trade that both sides confirm.
//!
//! Each side keeps its own copy, as they may be on different shards. Once both have accepted, the
//! side with the higher id *seals* the trade, and can then no longer change or cancel it. The other
//! side handles the seal in one hook, which moves all the items and forgets the trade.

use std::time::Duration;

use pampa_rules::{EntityId, Item, Kind, Place, Refusal};
use rand::RngExt;

use crate::{
    Ctx, Done, Effect, Event, Stack, Text, TradeResult, TradeStep,
    catalogue::Catalogue,
    is_hidden, items, now, require, speech,
    state::{Trade, TradeRequest},
};

const ASKS_WITHIN: u32 = 6;
const REQUEST_MS: u64 = 60_000;
const MOST_STACKS: usize = 8;
/// Of item data in one offer, so that both offers fit in one effect.
const MOST_DATA_BYTES: usize = 3 << 10;
/// A crash can lose a seal.
const SEAL_WAITS: Duration = Duration::from_secs(10);

pub fn ask(ctx: &mut Ctx, target: EntityId) -> Done {
    require(!is_hidden(ctx), "hidden")?;
    require(ctx.private().trade.is_none(), "busy")?;
    let other = ctx.entity(target).filter(|it| {
        it.kind() == Kind::Character && it.id() != ctx.id() && it.seen_by().is_empty()
    });
    require(other.ok_or("nobody")?.tile().distance(ctx.tile()) <= ASKS_WITHIN, "too_far")?;
    // Even one who is muted may agree.
    if ctx.private_mut().trade_asked_by.take_if(|it| *it == target).is_none() {
        speech::count_message(ctx)?;
    }
    let (nonce, until) = (ctx.rng().random(), now(ctx) + REQUEST_MS);
    ctx.private_mut().trade_request = Some(TradeRequest { to: target, nonce, until });
    ctx.send(target, Effect::AskToTrade { nonce, name: ctx.name().into() });
    Ok(())
}

pub fn asked(ctx: &mut Ctx, from: EntityId, nonce: u64, name: String) {
    if let Some(request) = request_to(ctx, from) {
        // Two who ask each other at the same moment arrive at the same id.
        let id = nonce ^ request.nonce;
        begin(ctx, id, from, name);
        ctx.send(from, Effect::Trade { id, step: TradeStep::Open { name: ctx.name().into() } });
    } else if ctx.private().trade.is_some() || !ctx.public().is_alive() {
        let text = Text::new("That player is busy.", "Ese jugador está ocupado.");
        ctx.send(from, Effect::Notice(Event::Notice { text }));
    } else {
        ctx.private_mut().trade_asked_by = Some(from);
        ctx.tell(Event::TradeAsked { from, name });
    }
}

pub fn offer(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    let mut trade = unsealed(ctx)?;
    let place = trade.mine.iter().position(|item| item.id == id).unwrap_or(trade.mine.len());
    trade.mine.retain(|item| item.id != id);
    if amount != Some(0) {
        let item = items::spare(ctx, catalogue, id, amount)?;
        // The partner could not tell it from one that lasts.
        require(ctx.time_left(&item).is_none(), "expires")?;
        trade.mine.insert(place, item);
    }
    let data: usize = trade.mine.iter().map(|item| item.state.len()).sum();
    require(trade.mine.len() <= MOST_STACKS && data <= MOST_DATA_BYTES, "too_many")?;
    send(ctx, &trade, TradeStep::Offer(trade.mine.clone()));
    revise(ctx, trade);
    Ok(())
}

pub fn accept(ctx: &mut Ctx, revision: u32) -> Done {
    let trade = ctx.private().trade.clone().ok_or("no_trade")?;
    require(trade.revision == revision, "changed")?;
    if !is_sealed(ctx, &trade) {
        let trade = Trade { accepted: true, ..*trade };
        if is_sealed(ctx, &trade) {
            seal(ctx, &trade);
        } else {
            let (mine, theirs) = (trade.mine.clone(), trade.theirs.clone());
            send(ctx, &trade, TradeStep::Accept { mine, theirs });
        }
        keep(ctx, trade);
    }
    Ok(())
}

/// A sealed trade stays, as its items may already have moved.
pub fn cancel(ctx: &mut Ctx) {
    let private = ctx.private_mut();
    (private.trade_request, private.trade_asked_by) = (None, None);
    if let Ok(trade) = unsealed(ctx) {
        end_for_both(ctx, trade.id, TradeResult::Cancelled);
    }
}

pub fn hear(ctx: &mut Ctx, from: EntityId, id: u64, step: TradeStep) {
    let Some(trade) = with_id(ctx, id).filter(|trade| trade.partner == from) else {
        return hear_of_another(ctx, from, id, step);
    };
    let agrees = |mine: &[Item], theirs: &[Item]| trade.theirs == mine && trade.mine == theirs;
    match step {
        TradeStep::End(result) => end(ctx, id, result),
        _ if is_sealed(ctx, &trade) => {}
        TradeStep::Offer(theirs) => revise(ctx, Trade { theirs, ..trade }),
        TradeStep::Accept { mine, theirs } if agrees(&mine, &theirs) => {
            let trade = Trade { they_accepted: true, ..trade };
            if is_sealed(ctx, &trade) {
                seal(ctx, &trade);
            }
            keep(ctx, trade);
        }
        TradeStep::Seal { mine, theirs } if trade.accepted && agrees(&mine, &theirs) => {
            execute(ctx, &trade)
        }
        TradeStep::Seal { .. } => end_for_both(ctx, id, TradeResult::Failed),
        // A change is on its way, or a crash has lost it. Both sides start again from the true offers.
        TradeStep::Accept { mine: theirs, .. } => {
            send(ctx, &trade, TradeStep::Offer(trade.mine.clone()));
            revise(ctx, Trade { theirs, ..trade });
        }
        TradeStep::Open { .. } => {}
    }
}

/// Ends the trade with this id, if the character is still in it.
pub fn end_for_both(ctx: &mut Ctx, id: u64, result: TradeResult) {
    if let Some(trade) = with_id(ctx, id) {
        send(ctx, &trade, TradeStep::End(result));
        end(ctx, id, result);
        // A failure must be possible with no database. Its seal is spent, so no crash can revive it.
        if result != TradeResult::Failed {
            ctx.save();
        }
    }
}

pub fn show(ctx: &mut Ctx) {
    if let Some(trade) = ctx.private().trade.clone() {
        let Trade { name, revision, accepted, they_accepted, mine, theirs, .. } = *trade;
        let [mine, theirs] =
            [mine, theirs].map(|offer| offer.iter().map(Stack::with_data).collect());
        ctx.tell(Event::Trade { name, revision, mine, theirs, accepted, they_accepted });
    }
}

fn hear_of_another(ctx: &mut Ctx, from: EntityId, id: u64, step: TradeStep) {
    match step {
        TradeStep::Open { name } if request_to(ctx, from).is_some() => begin(ctx, id, from, name),
        // It has come after the character gave up waiting.
        TradeStep::End(result @ TradeResult::Done) if ctx.private().trade.is_none() => {
            ctx.tell(Event::TradeEnded { result })
        }
        TradeStep::End(_) => {}
        // The sender has missed the end of that trade.
        _ => ctx.send(from, Effect::Trade { id, step: TradeStep::End(TradeResult::Cancelled) }),
    }
}

fn begin(ctx: &mut Ctx, id: u64, partner: EntityId, name: String) {
    let private = ctx.private_mut();
    (private.trade_request, private.trade_asked_by) = (None, None);
    revise(ctx, Trade { id, partner, name, ..Trade::default() });
}

fn revise(ctx: &mut Ctx, trade: Trade) {
    // A count could repeat after a crash, and a late `accept` would then fit other offers.
    let revision = ctx.rng().random();
    keep(ctx, Trade { revision, accepted: false, they_accepted: false, ..trade });
}

fn keep(ctx: &mut Ctx, trade: Trade) {
    ctx.private_mut().trade = Some(Box::new(trade));
    // A crash must not undo a seal, or bring back an acceptance that was withdrawn.
    ctx.save();
    show(ctx);
}

fn seal(ctx: &mut Ctx, trade: &Trade) {
    ctx.after(SEAL_WAITS, Effect::GiveUpTrade(trade.id));
    send(ctx, trade, TradeStep::Seal { mine: trade.mine.clone(), theirs: trade.theirs.clone() });
}

fn execute(ctx: &mut Ctx, trade: &Trade) {
    let (me, partner) = (Place::Held(ctx.id()), Place::Held(trade.partner));
    trade.mine.iter().for_each(|item| ctx.move_item(item, me, partner));
    trade.theirs.iter().for_each(|item| ctx.move_item(item, partner, me));
    // A letter, as no crash may lose this news.
    ctx.post(
        trade.partner,
        Effect::Trade { id: trade.id, step: TradeStep::End(TradeResult::Done) },
    );
    end(ctx, trade.id, TradeResult::Done);
}

fn end(ctx: &mut Ctx, id: u64, result: TradeResult) {
    ctx.private_mut().trade = None;
    ctx.cancel_timers(|timer| timer == Effect::GiveUpTrade(id));
    ctx.tell(Event::TradeEnded { result });
}

fn send(ctx: &mut Ctx, trade: &Trade, step: TradeStep) {
    ctx.send(trade.partner, Effect::Trade { id: trade.id, step });
}

fn request_to(ctx: &Ctx, other: EntityId) -> Option<TradeRequest> {
    ctx.private().trade_request.filter(|it| it.to == other && now(ctx) < it.until)
}

fn with_id(ctx: &Ctx, id: u64) -> Option<Trade> {
    ctx.private().trade.as_deref().filter(|trade| trade.id == id).cloned()
}

fn unsealed(ctx: &Ctx) -> Result<Trade, Refusal> {
    Ok(ctx.private().trade.as_deref().filter(|it| !is_sealed(ctx, it)).ok_or("no_trade")?.clone())
}

fn is_sealed(ctx: &Ctx, trade: &Trade) -> bool {
    trade.accepted && trade.they_accepted && ctx.id() > trade.partner
}
