//! A bank, a chest, a sword that wears out, and a corpse that decays.

use std::time::Duration;

use pampa_rules::{Container, EntityId, Item, Place};

use crate::game::{CORPSE, Ctx, Done, Event, GOLD, SWORD, held, short};

const SWORD_SWINGS: u32 = 3;

fn bank(ctx: &Ctx) -> Container {
    Container::new(format!("bank/{}", ctx.id())).with_stacks(5)
}

pub fn deposit(ctx: &mut Ctx, id: EntityId) -> Done {
    ctx.move_item(held(ctx, |item| item.id == id)?, Place::Held(ctx.id()), &bank(ctx));
    Ok(())
}

pub fn withdraw(ctx: &mut Ctx) -> Done {
    take_all(ctx, &bank(ctx))
}

pub fn fill(ctx: &mut Ctx, chest: &str) -> Done {
    let chest = Container::new(format!("chest/{}", short(chest)?));
    ctx.create_item(GOLD, 100, &chest);
    ctx.create_item(SWORD, 1, &chest);
    Ok(())
}

pub fn loot(ctx: &mut Ctx, chest: &str) -> Done {
    take_all(ctx, &Container::new(format!("chest/{}", short(chest)?)))
}

pub fn take_all(ctx: &mut Ctx, container: &Container) -> Done {
    let items = ctx.items_in(container);
    for item in &items {
        ctx.move_item(item, container, Place::Held(ctx.id()));
    }
    if items.is_empty() { Err("empty".into()) } else { Ok(()) }
}

pub fn swing(ctx: &mut Ctx) -> Done {
    let (sword, me) = (held(ctx, |item| item.definition == SWORD)?, Place::Held(ctx.id()));
    let swings = sword.data::<u32>().unwrap_or(0) + 1;
    if swings < SWORD_SWINGS {
        ctx.set_item_data(sword, me, &swings);
    } else {
        ctx.destroy_item(sword, me);
        ctx.tell(Event::Broke);
    }
    Ok(())
}

pub fn die(ctx: &mut Ctx) {
    ctx.create_item_for(&Item::new(CORPSE, 1), Duration::from_secs(20), Place::Ground(ctx.tile()));
    ctx.despawn(None);
}
