//! An auction house. Goods and gold wait in containers, and letters say whose they are.

use std::time::Duration;

use pampa_rules::{Container, EntityId, Item, Place, serde_json::json};

use crate::{
    game::{Bid, Ctx, Done, Effect, GOLD, Lot, held},
    mail,
};

pub const HOUSE: &str = "auction";

pub fn sell(ctx: &mut Ctx, lot: EntityId, seconds: u64) -> Done {
    ctx.move_item(
        held(ctx, |item| item.id == lot)?,
        Place::Held(ctx.id()),
        &Container::new(goods(lot)),
    );
    ctx.post_to_actor(HOUSE, Effect::Sell { lot, seconds });
    Ok(())
}

pub fn bid(ctx: &mut Ctx, lot: EntityId, gold: u32) -> Done {
    let all = held(ctx, |item| item.definition == GOLD && (1..=item.amount).contains(&gold))?;
    let purse = mail::pack(ctx, &Item { amount: gold, ..all.clone() });
    ctx.post_to_actor(HOUSE, Effect::Bid(Bid { lot, bidder: ctx.id(), gold, purse }));
    Ok(())
}

pub fn list(ctx: &mut Ctx, seller: EntityId, lot: EntityId, seconds: u64) {
    ctx.private_mut().lots.push(Lot { id: lot, seller, best: None });
    ctx.after(Duration::from_secs(seconds), Effect::Hammer(lot));
}

pub fn take_bid(ctx: &mut Ctx, bid: Bid) {
    let is_beaten =
        |lot: &&mut Lot| lot.id == bid.lot && lot.best.as_ref().is_none_or(|it| it.gold < bid.gold);
    let loser = match ctx.private_mut().lots.iter_mut().find(is_beaten) {
        Some(lot) => lot.best.replace(bid),
        None => Some(bid),
    };
    if let Some(Bid { bidder, purse, .. }) = loser {
        hand_over(ctx, bidder, "outbid", purse);
    }
}

pub fn hammer(ctx: &mut Ctx, id: EntityId) {
    let Some(lot) = ctx.private_mut().lots.extract_if(.., |lot| lot.id == id).next() else {
        return;
    };
    let Some(bid) = lot.best else { return hand_over(ctx, lot.seller, "unsold", goods(id)) };
    hand_over(ctx, bid.bidder, "won", goods(id));
    hand_over(ctx, lot.seller, "sold", bid.purse);
    ctx.webhook("auction.sold", &json!({"lot": id, "gold": bid.gold}));
}

fn hand_over(ctx: &mut Ctx, to: EntityId, text: &str, parcel: String) {
    ctx.post(to, Effect::Mail { text: text.into(), parcel: Some(parcel) });
}

fn goods(lot: EntityId) -> String {
    format!("lot/{lot}")
}
