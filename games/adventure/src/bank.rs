//! The bank: one container for each account, which opens in any safe zone.

use pampa_rules::{Container, EntityId, Item, Place, Refusal};

use crate::{Ctx, Done, Event, blow, catalogue::Catalogue, items, require};

pub fn show(ctx: &mut Ctx) -> Done {
    let items = ctx.items_in(&open(ctx)?);
    ctx.tell(Event::Bank { items });
    Ok(())
}

pub fn deposit(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    let (bank, item) = (open(ctx)?, items::spare(ctx, catalogue, id, amount)?);
    ctx.move_item(&item, Place::Held(ctx.id()), &bank);
    Ok(())
}

pub fn withdraw(ctx: &mut Ctx, id: EntityId, amount: Option<u32>) -> Done {
    let bank = open(ctx)?;
    let stack = ctx.items_in(&bank).into_iter().find(|item| item.id == id).ok_or("no_item")?;
    let amount = amount.unwrap_or(stack.amount);
    require((1..=stack.amount).contains(&amount), "bad_amount")?;
    ctx.move_item(&Item { amount, ..stack }, &bank, Place::Held(ctx.id()));
    Ok(())
}

fn open(ctx: &Ctx) -> Result<Container, Refusal> {
    require(blow::is_safe(ctx, ctx.tile()), "no_bank")?;
    Ok(Container::new(format!("bank/{}", ctx.account().unwrap_or(ctx.id()))))
}
