//! Chat channels and friends. Neither needs the database.

use pampa_rules::Refusal;

use crate::{
    Ctx, Done, Event,
    messages::Friend,
    require,
    speech::{clean, utter},
};

const NAME_CHARACTERS: usize = 24;
const MOST_FRIENDS: usize = 50;

pub fn join(ctx: &mut Ctx, channel: &str) -> Done {
    require(ctx.join_channel(&name(channel)?.to_lowercase()), "too_many")?;
    show_channels(ctx);
    Ok(())
}

pub fn leave(ctx: &mut Ctx, channel: &str) -> Done {
    require(ctx.leave_channel(&name(channel)?.to_lowercase()), "not_joined")?;
    show_channels(ctx);
    Ok(())
}

pub fn chat(ctx: &mut Ctx, channel: &str, text: &str) -> Done {
    let channel = name(channel)?.to_lowercase();
    require(ctx.channels().any(|joined| joined == channel), "not_joined")?;
    let (name, text) = (ctx.name().into(), utter(ctx, text)?);
    ctx.publish(&channel, Event::Chat { channel: channel.clone(), name, text });
    Ok(())
}

pub fn show_channels(ctx: &mut Ctx) {
    ctx.tell(Event::Channels { channels: ctx.channels().map(Into::into).collect() });
}

pub fn friends(ctx: &mut Ctx, add: Option<&str>, remove: Option<&str>) -> Done {
    let (add, remove) = (add.map(name).transpose()?, remove.map(name).transpose()?);
    for gone in add.iter().chain(&remove) {
        ctx.private_mut().friends.retain(|friend| friend.to_lowercase() != gone.to_lowercase());
    }
    if let Some(friend) = add {
        require(ctx.private().friends.len() < MOST_FRIENDS, "too_many")?;
        ctx.private_mut().friends.push(friend);
    }
    let friend = |name: &String| match ctx.online(name) {
        Some(online) => Friend { name: online.name.clone(), online: true },
        None => Friend { name: name.clone(), online: false },
    };
    ctx.tell(Event::Friends { friends: ctx.private().friends.iter().map(friend).collect() });
    Ok(())
}

fn name(typed: &str) -> Result<String, Refusal> {
    let name = clean(typed)?;
    require(!name.is_empty(), "empty")?;
    require(name.chars().count() <= NAME_CHARACTERS, "too_long")?;
    Ok(name)
}
