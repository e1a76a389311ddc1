//! The bank: one container for each account, which opens in any safe zone and near a banker.

use pampa_rules::{Container, EntityId, Kind, Place, Refusal};

use crate::{Ctx, Done, Event, account, blow, catalogue::Catalogue, items, menu, require};

/// As far as a banker's menu can stay open, so that its option always works.
const BANKER_WITHIN: u32 = menu::TALKS_WITHIN + menu::CLOSES_BEYOND;

pub fn show(ctx: &mut Ctx, catalogue: &Catalogue) -> Done {
    let items = ctx.items_in(&open(ctx, catalogue)?);
    ctx.tell(Event::Bank { items });
    Ok(())
}

pub fn deposit(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    let (bank, item) = (open(ctx, catalogue)?, items::spare(ctx, catalogue, id, amount)?);
    ctx.move_item(&item, Place::Held(ctx.id()), &bank);
    Ok(())
}

pub fn withdraw(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    items::take_out(ctx, &open(ctx, catalogue)?, id, amount)
}

fn open(ctx: &Ctx, catalogue: &Catalogue) -> Result<Container, Refusal> {
    let mut near = ctx.within(BANKER_WITHIN).filter(|it| it.kind() == Kind::Creature);
    let has_banker = near.any(|it| catalogue.species(it.definition_number()).banks);
    require(has_banker || blow::is_safe(ctx, ctx.tile()), "no_bank")?;
    Ok(Container::new(format!("bank/{}", account(ctx))))
}
