//! Commands for accounts with the role `staff`.

use std::time::Duration;

use pampa_rules::EntityId;

use crate::{
    Ctx, Destination, Done, Effect, Event,
    messages::Order,
    now, require,
    speech::{clean, utter},
};

pub fn is_staff(ctx: &Ctx) -> bool {
    ctx.role() == "staff"
}

pub fn teleport(ctx: &mut Ctx, to: Destination) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let world = ctx.world();
    let tile = match to {
        Destination::Tile(tile) => world.region(tile).map(|_| tile),
        Destination::Map { map, x, y } => world.place(&map, x, y),
        Destination::Name(name) => {
            let wanted = name.trim().to_lowercase();
            match world.cities.iter().find(|city| city.name.to_lowercase() == wanted) {
                Some(city) => Some(city.tile),
                None => return order(ctx, &name, Order::Locate),
            }
        }
    };
    ctx.force_teleport(tile.ok_or("no_place")?);
    Ok(())
}

pub fn kick(ctx: &mut Ctx, name: &str, reason: &str) -> Done {
    order(ctx, name, Order::Kick(clean(reason)?))
}

pub fn mute(ctx: &mut Ctx, name: &str, minutes: u32) -> Done {
    order(ctx, name, Order::Mute { minutes })
}

pub fn ban(ctx: &mut Ctx, name: &str, minutes: u32, reason: &str) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let (name, reason) = (clean(name)?, clean(reason)?);
    ctx.ban(&name, Duration::from_secs(60) * minutes, &reason);
    if minutes > 0 {
        ctx.send_to_name(&name, Effect::Order { to: None, order: Order::Banish(reason) });
    }
    ctx.tell(Event::Done { name });
    Ok(())
}

pub fn announce(ctx: &mut Ctx, text: &str) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let text = utter(ctx, text)?;
    ctx.broadcast(Event::Announcement { name: ctx.name().into(), text });
    Ok(())
}

fn order(ctx: &mut Ctx, name: &str, order: Order) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let name = clean(name)?;
    ctx.send_to_name(&name, Effect::Order { to: Some(name.clone()), order });
    Ok(())
}

/// The part of the player whom an order names.
pub fn obey(ctx: &mut Ctx, staff: EntityId, order: Order) {
    let done = Effect::Notice(Event::Done { name: ctx.name().into() });
    match order {
        Order::Kick(reason) => {
            ctx.send(staff, done);
            ctx.kick(&reason);
        }
        Order::Banish(reason) => ctx.kick(&reason),
        Order::Mute { minutes } => {
            ctx.private_mut().muted_until = now(ctx) + u64::from(minutes) * 60_000;
            ctx.save();
            ctx.tell(Event::Muted { minutes });
            ctx.send(staff, done);
        }
        Order::Locate => ctx.send(staff, Effect::Here(ctx.tile())),
    }
}
