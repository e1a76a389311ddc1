//! Letters between players. An item waits in a container of its own until the letter is handled.

use pampa_rules::{Container, EntityId, Place};
use rand::RngExt;

use crate::{
    Ctx, Done, Effect, Event,
    catalogue::Catalogue,
    items,
    messages::Mail,
    speech::{clean, utter},
};

const LETTERS_KEPT: usize = 10;

pub fn send(
    ctx: &mut Ctx,
    catalogue: &Catalogue,
    name: &str,
    text: &str,
    item: Option<(EntityId, Option<u32>)>,
) -> Done {
    let (name, text) = (clean(name)?, utter(ctx, text)?);
    let item = item.map(|(id, amount)| items::spare(ctx, catalogue, id, amount)).transpose()?;
    let parcel = item.as_ref().map(|item| {
        let parcel = format!("parcel/{}/{}", ctx.id(), ctx.rng().random::<u64>());
        ctx.move_item(item, Place::Held(ctx.id()), &Container::new(&parcel));
        parcel
    });
    let (definition, amount) = item.map(|item| (item.definition, item.amount)).unzip();
    let mail = Mail { name: ctx.name().into(), text, definition, amount };
    ctx.post_to_name(&name, Effect::Mail { mail, parcel });
    ctx.tell(Event::Mailed { name });
    Ok(())
}

pub fn receive(ctx: &mut Ctx, mail: Mail, parcel: Option<String>) {
    if let Some(parcel) = parcel.map(Container::new) {
        ctx.items_in(&parcel)
            .iter()
            .for_each(|item| ctx.move_item(item, &parcel, Place::Held(ctx.id())));
    }
    let kept = &mut ctx.private_mut().mail;
    kept.push(mail.clone());
    kept.drain(..kept.len().saturating_sub(LETTERS_KEPT));
    ctx.tell(Event::Mail(mail));
}

pub fn show(ctx: &mut Ctx) -> Done {
    ctx.tell(Event::Mailbox { letters: ctx.private().mail.clone() });
    Ok(())
}
