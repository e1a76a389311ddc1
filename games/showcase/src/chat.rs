//! Party, guild and world chat, and which friends are online.

use crate::game::{Ctx, Done, Event, short};

/// Only a guild can put a player in its channel.
pub fn join(ctx: &mut Ctx, party: &str) -> Done {
    if ctx.join_channel(&format!("party/{}", short(party)?)) {
        Ok(())
    } else {
        Err("too_many".into())
    }
}

pub fn chat(ctx: &mut Ctx, channel: String, text: String) -> Done {
    ctx.channels().find(|joined| *joined == channel).ok_or("not_joined")?;
    ctx.publish(&channel.clone(), Event::Chat { channel, name: ctx.name().into(), text });
    Ok(())
}

pub fn friends(ctx: &mut Ctx, friends: &[String]) {
    let online = friends.iter().filter_map(|name| ctx.online(name));
    ctx.tell(Event::Online(online.map(|friend| friend.name.clone()).collect()));
}
