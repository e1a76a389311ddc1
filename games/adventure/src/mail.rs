//! Letters between players. An item waits in a container of its own until the letter is handled,
//! and then in the reader's mailbox. So no stranger can fill a player's inventory.

use pampa_rules::{Container, EntityId, Place, Reason};
use rand::RngExt;

use crate::{
    Ctx, Done, Effect, Event,
    catalogue::Catalogue,
    items,
    messages::{Mail, Stack},
    now,
    rate::Rate,
    require,
    speech::{clean, utter},
};

const LETTERS_KEPT: usize = 10;
const LETTERS: Rate = Rate { every_ms: 10 * 60_000, burst: 30 };

pub fn send(
    ctx: &mut Ctx,
    catalogue: &Catalogue,
    name: &str,
    text: &str,
    item: Option<(EntityId, Option<u32>)>,
) -> Done {
    let (name, text, now) = (clean(name)?, utter(ctx, text)?, now(ctx));
    require(LETTERS.spend(&mut ctx.private_mut().mailing_until, now), "too_many")?;
    let item = item.map(|(id, amount)| items::spare(ctx, catalogue, id, amount)).transpose()?;
    let parcel = item.as_ref().map(|item| {
        let parcel = format!("parcel/{}/{}", ctx.id(), ctx.rng().random::<u64>());
        ctx.move_item(item, Place::Held(ctx.id()), &Container::new(&parcel));
        parcel
    });
    let (definition, amount) = item.map(|item| (item.definition, item.amount)).unzip();
    let mail = Mail { name: ctx.name().into(), text, definition, amount, returned: false };
    ctx.post_to_name(&name, Effect::Mail { mail, parcel, to: Some(name.clone()) });
    ctx.tell(Event::Mailed { name });
    Ok(())
}

pub fn receive(ctx: &mut Ctx, mail: Mail, parcel: Option<String>) {
    if let Some(parcel) = parcel.map(Container::new) {
        let mailbox = mailbox(ctx);
        ctx.items_in(&parcel).iter().for_each(|item| ctx.move_item(item, &parcel, &mailbox));
    }
    let kept = &mut ctx.private_mut().mail;
    kept.push(mail.clone());
    if kept.len() > LETTERS_KEPT {
        // The oldest of whoever has written most, so that a flood pushes out no other letter.
        let written = |at: &usize| kept.iter().filter(|it| it.name == kept[*at].name).count();
        kept.remove((0..kept.len()).rev().max_by_key(written).expect("there are letters"));
    }
    ctx.tell(Event::Mail(mail));
}

/// Whether a letter that could not be received returns to its sender. The character's own has nowhere
/// to go, so it waits for room.
pub fn goes_back(ctx: &Ctx, mail: &Mail, reason: Reason) -> bool {
    reason == Reason::Full && mail.name != ctx.name()
}

pub fn take_back(ctx: &mut Ctx, mail: Mail, parcel: Option<String>, to: Option<String>) {
    receive(ctx, Mail { name: to.unwrap_or(mail.name), returned: true, ..mail }, parcel);
}

pub fn show(ctx: &mut Ctx) -> Done {
    let items = ctx.items_in(&mailbox(ctx)).iter().map(Stack::from).collect();
    ctx.tell(Event::Mailbox { letters: ctx.private().mail.clone(), items });
    Ok(())
}

pub fn collect(ctx: &mut Ctx, id: EntityId) -> Done {
    items::take_out(ctx, &mailbox(ctx), id, None)
}

fn mailbox(ctx: &Ctx) -> Container {
    Container::new(format!("mailbox/{}", ctx.id()))
}
