//! The hotbar. Its slots name definitions and not stacks, so they stay put as the inventory changes.

use crate::{Ctx, Done, Private, catalogue::Catalogue, require, state::Shortcut};

const SLOTS: usize = 9;

pub fn slots(private: &Private) -> [Option<Shortcut>; SLOTS] {
    std::array::from_fn(|slot| private.hotbar.get(slot).copied().flatten())
}

pub fn set(ctx: &mut Ctx, slot: usize, item: Option<u32>, spell: Option<u32>) -> Done {
    require(slot < SLOTS, "no_slot")?;
    require(
        item.is_none_or(|item| ctx.inventory().iter().any(|it| it.definition == item)),
        "no_item",
    )?;
    require(spell.is_none_or(|spell| ctx.private().spells.contains(&spell)), "no_spell")?;
    slots_mut(ctx)[slot] = item.map(Shortcut::Item).or(spell.map(Shortcut::Spell));
    Ok(())
}

/// Fills a hotbar that has never been filled, from the kit just `given` and the inventory.
pub fn fill(ctx: &mut Ctx, catalogue: &Catalogue, given: Vec<u32>) {
    if !ctx.private().hotbar.is_empty() {
        return;
    }
    // It counts as filled even if there is nothing to put in it.
    slots_mut(ctx);
    let objects = given.into_iter().chain(ctx.inventory().iter().map(|item| item.definition));
    for object in objects.filter(|&object| catalogue.thing(object).is_usable()) {
        add(ctx, Shortcut::Item(object));
    }
}

/// Takes the first free slot, if it has none yet.
pub fn add(ctx: &mut Ctx, shortcut: Shortcut) {
    let slots = slots_mut(ctx);
    if !slots.contains(&Some(shortcut))
        && let Some(free) = slots.iter_mut().find(|slot| slot.is_none())
    {
        *free = Some(shortcut);
    }
}

fn slots_mut<'a>(ctx: &'a mut Ctx) -> &'a mut [Option<Shortcut>] {
    let slots = &mut ctx.private_mut().hotbar;
    slots.resize(SLOTS, None);
    slots
}
