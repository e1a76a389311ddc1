//! Chat channels and friends. Neither needs the database.

use pampa_rules::{CHANNEL_LIMIT, Refusal};

use crate::{
    Ctx, Done, Event,
    messages::Friend,
    require,
    speech::{clean, utter},
};

const NAME_CHARACTERS: usize = 24;
const MOST_FRIENDS: usize = 50;
/// Longer than any name that a player can type. It has a capital too, as lower case can lengthen a name.
const OWN_PREFIX: &str = "The game's own channel for ";
/// Scripts' channels are among those.
pub const SCRIPTS_PREFIX: &str = "The game's own channel for the script's ";
const _: () = assert!(OWN_PREFIX.len() > NAME_CHARACTERS);
/// Leaves room for the game's own.
const MOST_CHANNELS: usize = CHANNEL_LIMIT - 4;

/// The name of a channel that players cannot join, leave, list or chat in by name.
pub fn own_channel(purpose: &str) -> String {
    format!("{OWN_PREFIX}{purpose}")
}

/// The channels that the player has joined by name.
pub fn channels<'a>(ctx: &'a Ctx) -> impl Iterator<Item = &'a str> {
    ctx.channels().filter(|channel| !channel.starts_with(OWN_PREFIX))
}

pub fn join(ctx: &mut Ctx, channel: &str) -> Done {
    let channel = name(channel)?.to_lowercase();
    let has_room = channels(ctx).filter(|it| *it != channel).count() < MOST_CHANNELS;
    require(has_room && ctx.join_channel(&channel), "too_many")?;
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
    ctx.tell(Event::Channels { channels: channels(ctx).map(Into::into).collect() });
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
