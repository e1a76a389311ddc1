//! Commands for accounts with the role `staff`.

use std::time::Duration;

use pampa_rules::{EntityId, Feature, LiveTile, PACES, Terrain, Tile, USUAL_PACE, World};

use crate::{
    Ctx, Destination, Done, Effect, Event, character, is_staff,
    messages::Order,
    now, require, social,
    speech::{self, clean, utter},
};

/// Staff hold it, and hidden staff are seen by it.
const TAG: &str = "staff";
const INSTANCE_WAITS: Duration = Duration::from_secs(5 * 60);

/// Gives a character what goes with the role, or takes that from one who has lost it.
pub fn enter(ctx: &mut Ctx) {
    let is_staff = is_staff(ctx);
    let was_staff = std::mem::replace(&mut ctx.private_mut().staff, is_staff);
    ctx.set_sight(TAG, is_staff);
    if is_staff {
        ctx.join_channel(&channel());
    } else if was_staff {
        ctx.leave_channel(&channel());
        ctx.reveal();
        ctx.set_pace(USUAL_PACE);
    }
}

/// Where staff hear of errors in scripts.
pub fn channel() -> String {
    social::own_channel(TAG)
}

pub fn teleport(ctx: &mut Ctx, to: Destination) -> Done {
    require(is_staff(ctx), "not_staff")?;
    match (place(ctx.world(), &to), to) {
        (Some(tile), _) => ctx.force_teleport(tile),
        (None, Destination::Name(name)) => order(ctx, &name, Order::Locate)?,
        (None, _) => return Err("no_place".into()),
    }
    Ok(())
}

pub fn instance(ctx: &mut Ctx, to: &Destination) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let tile = place(ctx.world(), to).ok_or("no_place")?;
    let plane = ctx.open_instance(tile.plane, ctx.tile(), INSTANCE_WAITS);
    ctx.force_teleport(Tile { plane, ..tile });
    Ok(())
}

fn place(world: &World, to: &Destination) -> Option<Tile> {
    match to {
        Destination::Tile(tile) => world.region(*tile).map(|_| *tile),
        Destination::Map { map, x, y } => world.place(map, *x, *y),
        Destination::Name(name) => {
            let wanted = name.trim().to_lowercase();
            world
                .cities
                .iter()
                .find(|city| city.name.to_lowercase() == wanted)
                .map(|city| city.tile)
        }
    }
}

pub fn hide(ctx: &mut Ctx, on: bool) -> Done {
    require(is_staff(ctx), "not_staff")?;
    ctx.set_seen_by(on.then_some(TAG));
    character::give_way(ctx);
    // Or a crash would show the character.
    ctx.save();
    Ok(())
}

pub fn pace(ctx: &mut Ctx, step_ms: u64) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let pace = Duration::from_millis(step_ms);
    require(PACES.contains(&pace), "bad_pace")?;
    ctx.set_pace(pace);
    Ok(())
}

pub fn wall(ctx: &mut Ctx, x: i32, y: i32, on: bool) -> Done {
    require(is_staff(ctx), "not_staff")?;
    let tile = Tile { x, y, ..ctx.tile() };
    require(ctx.world().region(tile).is_some(), "no_place")?;
    let mapped = ctx.world().terrain(tile);
    match on {
        true => ctx.set_tile(tile, LiveTile::new(mapped.with(Terrain::WALL), Feature::Wall)),
        false if mapped.is_wall() => {
            ctx.set_tile(tile, LiveTile::new(mapped.without(Terrain::WALL), Feature::None))
        }
        false => ctx.clear_tile(tile),
    }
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
            speech::mute(ctx, now(ctx) + u64::from(minutes) * 60_000);
            ctx.tell(Event::Muted { minutes });
            ctx.send(staff, done);
        }
        Order::Locate => ctx.send(staff, Effect::Here(ctx.tile())),
    }
}
