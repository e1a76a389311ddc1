//! The bank: one container for each account, which opens in any safe zone.

use pampa_rules::{Container, EntityId, Place, Refusal};

use crate::{Ctx, Done, Event, account, blow, catalogue::Catalogue, items, require};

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
    items::take_out(ctx, &open(ctx)?, id, amount)
}

fn open(ctx: &Ctx) -> Result<Container, Refusal> {
    require(blow::is_safe(ctx, ctx.tile()), "no_bank")?;
    Ok(Container::new(format!("bank/{}", account(ctx))))
}
