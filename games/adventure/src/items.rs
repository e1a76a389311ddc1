//! Picking up, dropping, handing over, using and wearing.

use pampa_rules::{Container, EntityId, Item, Kind, Place, Refusal, Tile};

use crate::{
    Ctx, Done, Effect, Event,
    catalogue::{Catalogue, Thing},
    handlers, health, is_hidden,
    kit::Kit,
    loot::Loot,
    require, scripts, spells,
    state::Slot,
};

const STACKS_ON_A_TILE: usize = 10;
/// Bounds what one player can make every passer-by download.
const DROPS_IN_VIEW: usize = 1000;
/// More than players can drop in a view, whose four corners are out of each other's sight.
const LOOT_IN_VIEW: usize = 4 * DROPS_IN_VIEW + 250;

pub fn pick_up(ctx: &mut Ctx, id: Option<EntityId>) -> Done {
    let (here, front) = (ctx.tile(), ctx.tile().toward(ctx.heading()));
    let nearest = || {
        let mut tiles = [here, front].into_iter().chain(here.around(1));
        tiles.find_map(|tile| {
            ctx.at(tile).filter(|it| it.kind() == Kind::Item).max_by_key(|it| it.id())
        })
    };
    let lying = id.map_or_else(nearest, |id| ctx.entity(id)).ok_or("no_item")?;
    let item = lying.item().ok_or("no_item")?;
    require(lying.tile().distance(here) <= 1, "too_far")?;
    ctx.move_item(&item, Place::Ground(lying.tile()), Place::Held(ctx.id()));
    ctx.tell(Event::PickedUp { definition: item.definition, amount: item.amount });
    Ok(())
}

pub fn drop(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    let item = spare(ctx, catalogue, id, amount)?;
    require(room_at(ctx, ctx.tile(), DROPS_IN_VIEW) > 0, "no_room")?;
    ctx.move_item(&item, Place::Held(ctx.id()), Place::Ground(ctx.tile()));
    ctx.tell(Event::Dropped { definition: item.definition, amount: item.amount });
    Ok(())
}

pub fn give(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId, amount: Option<u32>) -> Done {
    require(!is_hidden(ctx), "hidden")?;
    let item = spare(ctx, catalogue, id, amount)?;
    let in_front = ctx.at(ctx.tile().toward(ctx.heading()));
    let mut players = in_front.filter(|it| it.kind() == Kind::Character);
    let other = players.next().ok_or("nobody")?;
    // In a safe zone a thief can stand on the tile of the one who is meant.
    require(players.next().is_none(), "crowded")?;
    let (to, Item { definition, amount, .. }) = (other.id(), item.clone());
    ctx.move_item(&item, Place::Held(ctx.id()), Place::Held(to));
    ctx.tell(Event::Gave { to, name: other.name().into(), definition, amount });
    ctx.send(to, Effect::Notice(Event::Received { name: ctx.name().into(), definition, amount }));
    Ok(())
}

/// Moves a stack, or a part of it, from a container to the inventory.
pub fn take_out(ctx: &mut Ctx, from: &Container, id: EntityId, amount: Option<u32>) -> Done {
    let stack = ctx.items_in(from).into_iter().find(|item| item.id == id).ok_or("no_item")?;
    ctx.move_item(&part(&stack, amount)?, from, Place::Held(ctx.id()));
    Ok(())
}

pub fn use_one(ctx: &mut Ctx, catalogue: &Catalogue, id: EntityId) -> Done {
    let stack = held(ctx, id)?;
    if scripts(ctx)
        .try_run(ctx, &handlers::USE, stack.definition, |_| Ok((stack.clone(),)))?
        .is_some()
    {
        return Ok(());
    }
    let item = Item { amount: 1, ..stack.clone() };
    match catalogue.thing(item.definition) {
        Thing::Equipment(slot, _) => {
            let (worn, this) = (ctx.public_mut().slot(slot), Some(item.definition));
            *worn = if *worn == this { None } else { this };
        }
        Thing::Food(dice) | Thing::Potion(dice) if dice.1 > 0 => {
            require(ctx.public().is_hurt(), "healthy")?;
            let power = dice.roll(ctx.rng());
            health::heal(ctx, power);
            ctx.destroy_item(&item, Place::Held(ctx.id()));
            ctx.tell(Event::Used { definition: item.definition, amount: 1 });
        }
        Thing::Scroll(spell) => {
            spells::teach(ctx, catalogue, spell)?;
            ctx.destroy_item(&item, Place::Held(ctx.id()));
        }
        _ => return Err("unusable".into()),
    }
    Ok(())
}

pub fn take_off_what_is_gone(ctx: &mut Ctx) {
    let inventory = ctx.inventory();
    for slot in Slot::ALL {
        let worn = ctx.public_mut().slot(slot);
        worn.take_if(|object| inventory.iter().all(|item| item.definition != *object));
    }
}

/// Gives the kit, once, and puts on what can be worn. Returns the objects that it gave.
pub fn grant(ctx: &mut Ctx, catalogue: &Catalogue, kit: &Kit) -> Vec<u32> {
    if std::mem::replace(&mut ctx.private_mut().begun, true) {
        return Vec::new();
    }
    let objects = kit.objects(ctx.world(), catalogue);
    for &(object, amount) in &objects {
        ctx.create_item(object, amount, Place::Held(ctx.id()));
        if let Thing::Equipment(slot, _) = catalogue.thing(object) {
            ctx.public_mut().slot(slot).get_or_insert(object);
        }
    }
    objects.into_iter().map(|(object, _)| object).collect()
}

/// Puts loot on a creature's tile and those beside it, as far as there is room.
pub fn scatter(ctx: &mut Ctx, loot: &Loot) {
    let (world, here) = (ctx.world(), ctx.tile());
    let tiles =
        here.around(1).filter(|&tile| !ctx.terrain(tile).is_wall() && !world.is_teleport(tile));
    let room = |tile| std::iter::repeat_n(tile, room_at(ctx, tile, LOOT_IN_VIEW));
    let places: Vec<_> = tiles.flat_map(room).collect();
    for (stack, tile) in loot.roll(ctx.rng()).into_iter().zip(places) {
        ctx.create_item(stack.object, stack.amount, Place::Ground(tile));
    }
}

/// How many more stacks may be put on a tile, if the view may have `most`.
fn room_at(ctx: &Ctx, tile: Tile, most: usize) -> usize {
    let lying = ctx.nearby().filter(|it| it.kind() == Kind::Item);
    let (in_view, here) =
        lying.fold((0, 0), |(all, here), it| (all + 1, here + usize::from(it.tile() == tile)));
    STACKS_ON_A_TILE.saturating_sub(here).min(most.saturating_sub(in_view))
}

pub fn boats(ctx: &Ctx, catalogue: &Catalogue) -> u64 {
    let boats = ctx.inventory().iter().filter(|it| catalogue.thing(it.definition) == Thing::Boat);
    boats.map(|item| u64::from(item.amount)).sum()
}

fn held<'a>(ctx: &Ctx<'a>, id: EntityId) -> Result<&'a Item, Refusal> {
    Ok(ctx.inventory().iter().find(|item| item.id == id).ok_or("no_item")?)
}

/// A part of a stack that the character can do without.
pub fn spare(
    ctx: &Ctx,
    catalogue: &Catalogue,
    id: EntityId,
    amount: Option<u32>,
) -> Result<Item, Refusal> {
    let stack = part(held(ctx, id)?, amount)?;
    if catalogue.thing(stack.definition) == Thing::Boat && ctx.terrain(ctx.tile()).is_water() {
        require(boats(ctx, catalogue) > stack.amount.into(), "afloat")?;
    }
    Ok(stack)
}

/// So much of a stack, or all of it.
fn part(stack: &Item, amount: Option<u32>) -> Result<Item, Refusal> {
    let amount = amount.unwrap_or(stack.amount);
    require((1..=stack.amount).contains(&amount), "bad_amount")?;
    Ok(Item { amount, ..stack.clone() })
}
