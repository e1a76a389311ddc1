//! Mail with an item, also to someone who is offline.

use pampa_rules::{Container, EntityId, Item, Place};

use crate::{
    game::{Ctx, Done, Effect, Event, held},
    items,
};

pub fn send(ctx: &mut Ctx, to: &str, text: String, item: Option<EntityId>) -> Done {
    let item = item.map(|id| held(ctx, |item| item.id == id)).transpose()?;
    let parcel = item.map(|item| pack(ctx, item));
    ctx.post_to_name(to, Effect::Mail { text, parcel });
    Ok(())
}

/// Puts an item in a container of its own, and returns that one's name.
pub fn pack(ctx: &mut Ctx, item: &Item) -> String {
    ctx.private_mut().parcels += 1;
    let parcel = format!("parcel/{}/{}", ctx.id(), ctx.private().parcels);
    ctx.move_item(item, Place::Held(ctx.id()), &Container::new(&parcel));
    parcel
}

pub fn receive(ctx: &mut Ctx, text: String, parcel: Option<String>) {
    if let Some(parcel) = parcel {
        _ = items::take_all(ctx, &Container::new(parcel));
    }
    ctx.private_mut().letters += 1;
    ctx.tell(Event::Mail(text));
}
